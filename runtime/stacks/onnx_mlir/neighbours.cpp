#include "nnpa/runtime/stacks/onnx_mlir/neighbours.hpp"

namespace nnpa::stacks::onnx_mlir {

Neighbours::Neighbours(const passes::Program& program, std::span<const plan::PlacedOp> placed)
    : producers_(program.value_count()), readers_(program.value_count()), is_result_(program.value_count()) {
  for (const plan::PlacedOp& each : placed) {
    const passes::Op& op = *each.op;
    for (std::size_t i = 0; i < op.inputs.size(); ++i) {
      if (op.inputs[i] != passes::kAbsent) readers_[op.inputs[i]].push_back({&each, i});
    }
    for (std::size_t i = 0; i < op.outputs.size(); ++i) producers_[op.outputs[i]] = {&each, i};
  }
  for (const passes::ValueId result : program.results()) is_result_[result] = true;
}

const lowering::Tiling* Neighbours::made_as(passes::ValueId value) const {
  const Use& made = producers_[value];
  if (made.placed == nullptr || !made.placed->form) return nullptr;
  const std::optional<lowering::Tiling>& tiling = made.placed->form->outputs[made.index];
  return tiling ? &*tiling : nullptr;
}

const lowering::Tiling* Neighbours::read_as(const Use& use) {
  if (!use.placed->form) return nullptr;
  const std::optional<lowering::Tiling>& tiling = use.placed->form->inputs[use.index];
  return tiling ? &*tiling : nullptr;
}

}  // namespace nnpa::stacks::onnx_mlir
