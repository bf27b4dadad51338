#include "nnpa/runtime/session/execution/boundary.hpp"

#include <ranges>

#include "nnpa/runtime/graph/signature.hpp"
#include "nnpa/runtime/passes/folding.hpp"
#include "nnpa/runtime/session/execution/executor.hpp"

namespace nnpa::execution {
namespace {

Tensor cast_to(const Tensor& tensor, DType dtype) {
  return passes::evaluate("Cast", {tensor}, {{"to", static_cast<std::int64_t>(dtype)}});
}

// The keys of the ZipMap that gives an output; none if something else gives it.
Strings map_keys(const Graph& graph, std::string name) {
  for (const Node& node : std::views::reverse(graph.nodes)) {
    if (node.outputs.empty() || node.outputs[0] != name) continue;
    if (node.op == "Identity" && !node.inputs.empty()) {
      name = node.inputs[0];
      continue;
    }
    if (node.op != "ZipMap") break;
    Strings keys = node.attributes.strings("classlabels_strings");
    for (const std::int64_t key : node.attributes.ints("classlabels_int64s"))
      keys.push_back(std::to_string(key));
    return keys;
  }
  return {};
}

}  // namespace

void check_signature(const Model& model) {
  for (const ValueInfo& input : model.inputs()) check_input_is_supported(input);
  for (const ValueInfo& output : model.outputs()) {
    const bool is_tensor = output.container.empty();
    if (is_tensor ? output.dtype != DType::undefined && element_size(output.dtype) == 0
                  : map_keys(model.graph(), output.name).empty()) {
      unsupported("the output '", output.name, "' is ", output.describe(), ", which is not supported");
    }
  }
}

plan::Scope admit_inputs(const Model& model, const Inputs& inputs) {
  for (const ValueInfo& input : model.inputs()) {
    require(input.has_default || inputs.contains(input.name), "the input '", input.name, "' is not given");
  }
  plan::Scope scope;
  for (const auto& [name, tensor] : inputs) {
    const ValueInfo& input = find_input(model.inputs(), name);
    require(tensor && (tensor.dtype() == input.dtype || input.dtype == DType::undefined), "the input '", name,
            "' is ", tensor.type().describe(), ", and the model takes ", input.describe());
    check_input_shape(input, tensor.shape());
    scope[name] = !is_half(tensor.dtype())
                      ? tensor
                      : Tensor::deferred({DType::float32, tensor.shape()}, [half = tensor](Tensor& wide) {
                          std::copy_n(cast_to(half, DType::float32).bytes(), wide.byte_size(), wide.bytes());
                        });
  }
  return scope;
}

std::vector<Output> release_outputs(const Model& model, std::vector<Tensor> results, bool computed) {
  std::vector<Output> outputs;
  for (const ValueInfo& declared : model.outputs()) {
    Tensor& result = results[outputs.size()];
    const DType dtype =
        is_half(declared.dtype) && result.dtype() == DType::float32 ? declared.dtype : result.dtype();
    Output& output = outputs.emplace_back(Output{.name = declared.name});
    if (!declared.container.empty()) output.map_keys = map_keys(model.graph(), declared.name);
    // A result may be a constant of the plan or an input of the caller's.
    output.tensor = !computed
                        ? not_computed({dtype, result.shape()})
                        : (dtype == result.dtype() ? std::move(result).unshared() : cast_to(result, dtype));
  }
  return outputs;
}

}  // namespace nnpa::execution
