// The rewrites that the compiler makes for the device's sake, once the user's pins are known.
#include <numeric>
#include <set>

#include "nnpa/runtime/passes/passes.hpp"
#include "nnpa/runtime/passes/patterns.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/convolutions.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/legality.hpp"

namespace nnpa::stacks::onnx_mlir {
namespace {

const Op* device_producer(const Program& program, ValueId value, std::string_view name,
                          const Target& target) {
  const Op* op = program.fusable(value, name);
  return op != nullptr && qualifies(program, *op, target) ? op : nullptr;
}

// Only a z17 transposes an operand itself. A constant is transposed at compile time, as it is tiled.
ValueIds arrange_transposes(Program& program, const Op& op, const Target& target) {
  if (!qualifies(program, op, target)) return {};
  if (target.uses_z17()) return passes::fuse_transposes(program, op);
  ValueIds inputs = op.inputs;
  Attributes attributes = op.attributes();
  for (const auto& [index, flag] : {std::pair{0, "transpose_a"}, std::pair{1, "transpose_b"}}) {
    if (!attributes.flag(flag) || program.is_constant(inputs[index])) continue;
    Ints swap(program.shape(inputs[index]).size());
    std::iota(swap.begin(), swap.end(), 0);
    std::swap(swap.back(), swap[swap.size() - 2]);
    inputs[index] = program.transpose(inputs[index], swap);
    attributes.erase(flag);
  }
  if (op.is("FusedMatMul") && inputs == op.inputs) return {};
  return {program.op("nnpa::FusedMatMul", inputs, attributes)};
}

// A Gemm's bias is fused only if it is a vector. A matrix is added afterwards, even if it has one row.
ValueIds detach_matrix_bias(Program& program, const Op& op, const Target& target) {
  const ValueId addend = gemm_addend(program, op);
  if (addend == kAbsent || program.shape(addend).size() != 2 || !qualifies(program, op, target)) return {};
  return {program.op("Add", {program.repeat(op, {op.input(0), op.input(1)})[0], addend})};
}

// The compiler repeats the bias for each matrix of a stack, which it can do only as it expands any constant.
bool takes_bias(const Program& program, const Op& product, ValueId addend, const Target& target) {
  return program.shape(product.input(1)).size() == 2 ||
         (target.version.fuses_bias_of_stacks && program.symbols()->is_constant(addend) &&
          program.symbols()->is_static(product.outputs[0]));
}

// Above rank 3 a Reshape stands between the MatMul and the Add.
ValueIds fuse_bias(Program& program, const Op& op, const Target& target) {
  if (program.shape(op.outputs[0]).size() > 3) return {};
  for (const auto& [value, addend] : passes::both_orders(op)) {
    const Op* product = device_producer(program, value, "FusedMatMul", target);
    if (product == nullptr || !takes_bias(program, *product, addend, target)) continue;
    if (ValueIds fused = add_as_bias(program, *product, addend); !fused.empty()) return fused;
  }
  return {};
}

ValueIds fuse_inverse_root(Program& program, const Op& op, const Target& target) {
  const bool inverts = op.is("Reciprocal") || passes::is_scalar(program, op.input(0), 1);
  const Op* root = inverts ? program.fusable(op.inputs.back(), "Sqrt") : nullptr;
  if (root == nullptr || program.type(root->input(0)) != program.type(op.outputs[0]) ||
      users_objection(*root, target) || !(target.uses_z17() || op.is("Reciprocal"))) {
    return {};
  }
  if (!target.uses_z17() && !program.symbols()->is_static(root->input(0))) return {};
  program.attribute_to(*root);
  return {program.op("Pow", {root->input(0), program.scalar(-0.5)},
                     {{std::string(kInverseRoot), std::int64_t{1}}})};
}

// Here too a Reshape stands between the two above rank 3.
ValueIds fuse_log_softmax(Program& program, const Op& op, const Target& target) {
  const Op* softmax = device_producer(program, op.input(0), "Softmax", target);
  if (softmax == nullptr || program.shape(op.input(0)).size() > 3) return {};
  return {program.op("LogSoftmax", {softmax->input(0)}, {{"axis", std::int64_t{-1}}})};
}

// Exporters write an absent mask as a zero that is expanded to a symbolic shape.
bool adds_expanded_zero(const Program& program, const Op& op) {
  const Op* expand = op.is("Add") || op.is("Sub") ? program[op.input(1)].producer : nullptr;
  return expand != nullptr && expand->is("Expand") && program.symbols()->is_constant(expand->input(0)) &&
         passes::scalar_value(program, expand->input(0)) == 0.0 &&
         program.symbols()->provably_same_shape(op.input(0), op.outputs[0]);
}

ValueIds fuse_for_device(Program& program, const Op& op, const Target& target) {
  if (program.dtype(op.outputs[0]) != DType::float32 || users_objection(op, target)) return {};
  if (op.is("MatMul") || op.is("FusedMatMul")) return arrange_transposes(program, op, target);
  if (adds_expanded_zero(program, op)) return {op.input(0)};
  if (op.is("Log")) return fuse_log_softmax(program, op, target);
  if (op.is("Add")) return fuse_bias(program, op, target);
  if (op.is("Reciprocal") || op.is("Div")) return fuse_inverse_root(program, op, target);
  const Op* conv = op.is("Relu") ? device_producer(program, op.input(0), "Conv", target) : nullptr;
  if (conv == nullptr) return {};
  ValueIds fused = passes::fuse_clamp(program, op);
  if (!fused.empty()) program[fused[0]].producer->remark = conv->remark;
  return fused;
}

// A mask's values would not survive tiling, so a Max raises them to the lowest number that does. The compiler
// leaves that out if the input was computed from results of the device alone.
void guard_softmaxes(Program& program, const Target& target) {
  std::set<ValueId> in_range;
  program.rewrite([&](Program&, const Op& op) -> ValueIds {
    const bool on_device = !op.is_view() && qualifies(program, op, target);
    ValueIds results = op.outputs;
    if (on_device && op.node.op.ends_with("Softmax") && !in_range.contains(op.input(0))) {
      const ValueId lowest = program.scalar(-isa::largest_finite(isa::CellFormat::dlfloat16));
      results = program.repeat(op, {program.op("Max", {op.input(0), lowest})});
    }
    const bool only_moves = op.is_view() || (ops::keeps_values(op.traits().flow) && !op.is("Concat"));
    const auto is_in_range = [&](ValueId value) { return in_range.contains(value); };
    if (on_device || op.is("Relu") ||
        (only_moves ? is_in_range(op.input(0)) : std::ranges::all_of(op.inputs, is_in_range))) {
      in_range.insert(results.begin(), results.end());
    }
    return results == op.outputs ? ValueIds{} : results;
  });
}

}  // namespace

void drop_idle_pins(Program& program, const Target& target) {
  for (Op* op : program.schedule()) {
    if (op->origin.pin.on_device == true && target.placement != Placement::host)
      op->origin.pin.on_device.reset();
  }
}

void prepare_for_device(Program& program, const Target& target) {
  program.rewrite([&](Program&, const Op& op) { return pad_explicitly(program, op, target); });
  program.rewrite([&](Program&, const Op& op) { return multiply_patches(program, op, target); });
  program.rewrite([&](Program&, const Op& op) { return detach_matrix_bias(program, op, target); });
  program.rewrite([&](Program&, const Op& op) { return fuse_for_device(program, op, target); });
  if (!target.version.saturates) guard_softmaxes(program, target);
}

}  // namespace nnpa::stacks::onnx_mlir
