#include "nnpa/runtime/execution/interpreter.hpp"

#include "nnpa/runtime/execution/loops.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/passes/folding.hpp"
#include "nnpa/runtime/plan/host_spaces.hpp"
#include "nnpa/runtime/plan/specialize.hpp"

namespace nnpa::execution {
namespace {

const Tensor& value_in(const plan::Scope& scope, const plan::Remainder& rest, const std::string& name) {
  if (const auto computed = scope.find(name); computed != scope.end()) return computed->second;
  const auto constant = rest.constants.find(name);
  require(constant != rest.constants.end(), "nothing gives the value '", name, "'");
  return constant->second;
}

}  // namespace

std::vector<Tensor> Interpreter::run(plan::Remainder& graph, plan::Scope scope) {
  std::shared_ptr<plan::Region> region;
  do {
    region = planner_.plan(region ? region->rest : graph, scope);
    profiler_.visit(region);
    scope = executor_.run(*region, scope, hooks_);
    if (region->barrier != nullptr)
      at_place(plan::describe(*region->barrier), [&] { run_barrier(*region, scope); });
  } while (!region->rest.next.at_end());

  std::vector<Tensor> outputs;
  for (const ValueInfo& output : graph.next.graph().outputs)
    outputs.push_back(value_in(scope, region->rest, output.name));
  return outputs;
}

void Interpreter::run_barrier(plan::Region& region, plan::Scope& scope) {
  const Node& node = *region.barrier;
  std::vector<Tensor> inputs;
  inputs.reserve(node.inputs.size());
  for (const std::string& name : node.inputs)
    inputs.push_back(name.empty() ? Tensor() : value_in(scope, region.rest, name));

  std::vector<Tensor> outputs;
  std::vector<sim::HostWork> work;
  if (region.loop_body) {
    const Graph& body = node.attributes.graph("body");
    std::uint64_t trip = 0;
    const auto run_body = [&](const std::vector<Tensor>& arguments) {
      require(arguments.size() == body.inputs.size(), "its body takes ", body.inputs.size(), " inputs, not ",
              arguments.size());
      if (hooks_.progress) hooks_.progress(0);
      plan::Scope inner = scope;
      if (const auto seed = inner.find(plan::kSeedName); seed != inner.end())
        seed->second =
            Tensor::scalar(Hash().add(seed->second.values<std::uint64_t>()[0]).add(++trip).value());
      for (std::size_t i = 0; i < arguments.size(); ++i) inner[body.inputs[i].name] = arguments[i];
      return run(*region.loop_body, std::move(inner));
    };
    std::uint64_t copied = 0;
    outputs = run_loop(node, inputs, run_body, copied);
    if (copied != 0) work.push_back({sim::HostKernel::copy, copied, 2 * copied});
  } else {
    const std::vector<ops::Operand> operands = passes::as_operands(inputs);
    ops::Evaluated evaluated = passes::evaluate_node(node, operands);
    outputs = std::move(evaluated.outputs);
    std::vector<TensorType> types(outputs.size());
    std::ranges::transform(outputs, types.begin(), &Tensor::type);
    work = host_costs_.operation({node, evaluated.cost, operands, types});
  }
  std::vector<sim::Access> accesses;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] && inputs[i].dtype() != DType::sequence)
      accesses.push_back(sim::reading({plan::space_of(node.inputs[i]), 0}, inputs[i].byte_size()));
  }
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.outputs[i].empty()) continue;
    require(i < outputs.size(), "it has no output ", i);
    scope[node.outputs[i]] = outputs[i];
    accesses.push_back(sim::writing({plan::space_of(node.outputs[i]), 0}, outputs[i].byte_size()));
  }
  profiler_.switch_to(&node);
  profiler_.run_on_host(node.op, work, accesses);
}

}  // namespace nnpa::execution
