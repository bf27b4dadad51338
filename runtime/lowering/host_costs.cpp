#include "nnpa/runtime/lowering/host_costs.hpp"

namespace nnpa::lowering {

std::vector<sim::HostWork> host_work(const HostCosts& costs, const passes::Program& program,
                                     const passes::Op& op) {
  if (op.is_view()) return {};
  // Appending to a state moves only the new rows.
  if (program.is_state(op.outputs[0])) {
    const ops::Operand& rows = program[op.input(1)].operand;
    return costs.operation({op.node, op.prepared.cost, {&rows, 1}, {&rows.type, 1}});
  }
  std::vector<ops::Operand> inputs;
  for (const passes::ValueId input : op.inputs) {
    if (input != passes::kAbsent) inputs.push_back(program[input].operand);
  }
  return costs.operation({op.node, op.prepared.cost, inputs, op.prepared.outputs});
}

std::uint64_t multiply_adds(std::span<const sim::HostWork> work) {
  std::uint64_t count = 0;
  for (const sim::HostWork& part : work) count += sim::is_matmul(part.kernel) ? part.items : 0;
  return count;
}

}  // namespace nnpa::lowering
