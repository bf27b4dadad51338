#include "nnpa/runtime/plan/region.hpp"

namespace nnpa::plan {

Remainder Remainder::whole(const Graph& graph) {
  Remainder all;
  for (const Node& node : graph.nodes) all.nodes.push_back({&node});
  for (const ValueInfo& output : graph.outputs) all.outputs.push_back(output.name);
  return all;
}

bool Region::fits(const Scope& scope) const {
  if (scope.size() != inputs.size()) return false;
  std::size_t index = 0;
  for (const auto& [name, tensor] : scope) {
    const ops::Operand& planned = program[inputs[index]].operand;
    if (name != input_names[index++] || tensor.type() != planned.type) return false;
    if (planned.value &&
        !std::equal(tensor.bytes(), tensor.bytes() + tensor.byte_size(), planned.value.bytes()))
      return false;
  }
  return true;
}

}  // namespace nnpa::plan
