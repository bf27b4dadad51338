// Fusion into convolutions and matmuls.
#include <numeric>

#include "nnpa/runtime/passes/block_weights.hpp"
#include "nnpa/runtime/passes/fragile/cell_fit.hpp"
#include "nnpa/runtime/passes/passes.hpp"
#include "nnpa/runtime/passes/patterns.hpp"

namespace nnpa::passes {
namespace {

constexpr std::string_view kFusedMatMul = "nnpa::FusedMatMul";

// A convolution or matmul whose result can still be changed.
const Op* open_linear(const Program& program, ValueId value) {
  const Op* op = program.fusable(value, "Conv");
  if (op == nullptr) op = program.fusable(value, "FusedMatMul");
  return op != nullptr && !fused_bounds(*op) && program.dtype(value) == DType::float32 ? op : nullptr;
}

ValueId emit_linear(Program& program, const Op& linear, const ValueIds& inputs, Attributes attributes) {
  program.attribute_to(linear);
  return program.op(ops::qualified_name(linear.node), inputs, std::move(attributes));
}

// The output axis that the bias runs along; negative if there is none.
std::int64_t bias_axis(const Program& program, const Op& linear) {
  if (linear.is("Conv")) return 1;
  return program.shape(linear.input(1)).size() >= 2 ? std::ssize(program.shape(linear.outputs[0])) - 1 : -1;
}

ValueIds absorb_affine(Program& program, const Op& linear, Affine affine) {
  ValueId weights = linear.input(1);
  ValueId bias = linear.input(2);
  if (bias != kAbsent && !program.is_constant(bias)) return {};
  if (affine.scale != kAbsent) {
    if (!program.is_constant(weights) || is_block_quantized(program, weights)) return {};
    Shape along(program.shape(weights).size(), 1);
    const std::size_t from_end = linear.attributes().flag("transpose_b") ? 2 : 1;
    along[linear.is("Conv") ? 0 : along.size() - from_end] = program.shape(affine.scale)[0];
    weights = program.op("Mul", {weights, program.reshape(affine.scale, along)});
    if (bias != kAbsent) bias = program.op("Mul", {bias, affine.scale});
  }
  if (affine.shift != kAbsent)
    bias = bias == kAbsent ? affine.shift : program.op("Add", {bias, affine.shift});
  return {emit_linear(program, linear, {linear.input(0), weights, bias}, linear.attributes())};
}

bool swaps_last_two_axes(const Ints& permutation) {
  if (permutation.size() < 2) return false;
  Ints swapped(permutation.size());
  std::iota(swapped.begin(), swapped.end(), 0);
  std::swap(swapped.back(), swapped[swapped.size() - 2]);
  return permutation == swapped;
}

}  // namespace

bool is_plain_scale(const Tensor& scale) {
  constexpr float kLargest = 1e4F, kSmallest = 1e-6F;
  if (scale.is_absent()) return true;
  const Extremes found = extremes(scale.values<float>());
  return found.least != 0 && found.most >= kSmallest && found.most < kLargest;
}

std::optional<Affine> batch_norm_as_affine(Program& program, const Op& op) {
  if (op.node.outputs.size() != 1 || op.attributes().flag("training_mode")) return std::nullopt;
  for (std::size_t i = 1; i <= 4; ++i) {
    if (!program.is_constant(op.input(i)) || program.dtype(op.input(i)) != DType::float32 ||
        program.shape(op.input(i)).size() != 1)
      return std::nullopt;
  }
  const ValueId epsilon = program.scalar(op.attributes().real("epsilon", 1e-5F));
  const ValueId deviation = program.op("Sqrt", {program.op("Add", {op.input(4), epsilon})});
  const ValueId scale = program.op("Div", {op.input(1), deviation});
  return Affine{scale, program.op("Sub", {op.input(2), program.op("Mul", {op.input(3), scale})})};
}

ValueIds fuse_transposes(Program& program, const Op& op) {
  if (!(op.is("MatMul") || op.is("FusedMatMul")) || program.dtype(op.outputs[0]) != DType::float32) return {};
  ValueIds inputs = op.inputs;
  Attributes attributes = op.attributes();
  for (const auto& [index, flag] : {std::pair{0, "transpose_a"}, std::pair{1, "transpose_b"}}) {
    const Op* transpose = program.fusable(inputs[index], "Transpose");
    if (transpose == nullptr || transpose->is_view() ||
        !swaps_last_two_axes(permutation_of(program, *transpose)))
      continue;
    inputs[index] = transpose->input(0);
    attributes.set(flag, std::int64_t{attributes.flag(flag) ? 0 : 1});
  }
  if (op.is("FusedMatMul") && inputs == op.inputs) return {};
  return {program.op(kFusedMatMul, inputs, std::move(attributes))};
}

ValueIds fuse_affine(Program& program, const Op& op) {
  if (op.is("BatchNormalization")) {
    const Op* linear = open_linear(program, op.input(0));
    if (linear == nullptr || bias_axis(program, *linear) != 1) return {};
    const std::optional<Affine> affine = batch_norm_as_affine(program, op);
    return affine ? absorb_affine(program, *linear, *affine) : ValueIds{};
  }
  if (!op.is("Add") && !op.is("Mul")) return {};
  for (const auto& [product, operand] : both_orders(op)) {
    const Op* linear = open_linear(program, product);
    if (linear == nullptr || !program.is_constant(operand)) continue;
    const std::int64_t axis = bias_axis(program, *linear);
    if (axis < 0 || !varies_only_along(program.shape(operand), program.shape(product), axis)) continue;
    // A row added to a product of two activations is a mask or the like, and changes with the shapes.
    if (!program.is_constant(linear->input(1)) ||
        (op.is("Mul") && !is_plain_scale(program.elements(operand))))
      continue;
    const ValueId vector = as_vector(program, operand, program.shape(product)[axis]);
    return absorb_affine(program, *linear, op.is("Add") ? Affine{.shift = vector} : Affine{.scale = vector});
  }
  return {};
}

ValueIds fuse_clamp(Program& program, const Op& op) {
  const std::optional<Bounds> bounds = clamp_bounds(program, op);
  // The device clamps from zero only; other bounds would take the convolution off it.
  const Op* linear =
      bounds && bounds->low == 0 && bounds->high > 0 ? open_linear(program, op.input(0)) : nullptr;
  if (linear == nullptr) return {};
  Attributes attributes = linear->attributes();
  attributes.set("clamp_min", bounds->low);
  attributes.set("clamp_max", bounds->high);
  return {emit_linear(program, *linear, linear->inputs, std::move(attributes))};
}

}  // namespace nnpa::passes
