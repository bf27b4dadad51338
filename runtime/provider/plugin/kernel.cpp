#include "kernel.hpp"

#include <cstring>

#include "nnpa/runtime/graph/messages.hpp"
#include "status.hpp"
#include "values.hpp"

namespace nnpa::provider {
namespace {

bool has_same_elements(const Tensor& a, const Tensor& b) {
  return a.type() == b.type() && std::memcmp(a.bytes(), b.bytes(), a.byte_size()) == 0;
}

}  // namespace

Kernel::Kernel(const Ort::ConstGraph& partition, const Ort::ConstNode& fused, SharedAmongWalks& shared,
               ProviderSession& session, std::mutex& mutex)
    : OrtNodeComputeInfo{kApiVersion}, session_(session), mutex_(mutex) {
  CreateState = [](OrtNodeComputeInfo*, OrtNodeComputeContext*, void** state) -> OrtStatus* {
    *state = nullptr;
    return nullptr;
  };
  ReleaseState = [](OrtNodeComputeInfo*, void*) {};
  Compute = [](OrtNodeComputeInfo* self, void*, OrtKernelContext* context) {
    return status_of([&] { static_cast<Kernel*>(self)->compute(Ort::KernelContext(context)); });
  };

  WalkedGraph walked = walk_graph(partition, shared);
  Graph& graph = walked.graph;
  // ONNX Runtime frees its weights after this call.
  for (const auto& value : walked.values) value.second.constant.bytes();
  graph.inputs.clear();
  for (const Ort::ConstValueInfo& input : fused.GetInputs()) {
    const KnownValue& known = walked.values.at(input.GetName());
    inputs_.push_back({known.info.name, known.constant, input.IsConstantInitializer()});
    if (inputs_.back().is_constant) continue;
    graph.inputs.push_back(known.info);
    graph.inputs.back().has_default = static_cast<bool>(known.constant);
  }
  graph.outputs.clear();
  for (const Ort::ConstValueInfo& output : fused.GetOutputs())
    graph.outputs.push_back(walked.values.at(outputs_.emplace_back(output.GetName())).info);
  partition_ = session.add(std::move(graph));
}

void Kernel::compute(const Ort::KernelContext& context) {
  Inputs inputs;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const Operand& operand = inputs_[i];
    if (operand.is_constant) continue;
    Tensor given = borrow_value(context.GetInput(i));
    // ONNX Runtime passes an initializer that the user could replace, whether the user did or not. As an
    // input it would be no weight, which keeps a convolution off the device.
    if (!operand.initial || !has_same_elements(given, operand.initial))
      inputs[operand.name] = std::move(given);
  }
  const std::scoped_lock lock(mutex_);
  const std::vector<Tensor> outputs = session_.run(partition_, inputs);
  for (std::size_t i = 0; i < outputs.size(); ++i)
    at_place(text("the output '", outputs_[i], "'"), [&] { write_output(outputs[i], context, i); });
}

}  // namespace nnpa::provider
