// A quantized product ends by rescaling its sums, and so does much of what lies around it. Each separate
// rescale is an instruction and a pass over memory, so these rules join them.
#include <cmath>

#include "nnpa/runtime/passes/block_weights.hpp"
#include "nnpa/runtime/passes/int8/coded.hpp"
#include "nnpa/runtime/passes/int8/int8.hpp"
#include "nnpa/runtime/passes/passes.hpp"
#include "nnpa/runtime/passes/patterns.hpp"

namespace nnpa::passes {
namespace {

using enum ops::QuantizedInput;

/// A product with real results, constant scales for its weights, and nothing that is not constant for a bias.
bool has_fixed_rescale(const Program& program, const Op& product) {
  return program.is_constant(product.input(kScaleB)) && program.shape(product.input(kOperandB)).size() >= 2 &&
         program.shape(product.input(kScaleB)).size() <= 1 &&
         (product.input(kProductBias) == kAbsent || program.is_constant(product.input(kProductBias)));
}

const Op* rescalable_product(const Program& program, ValueId value) {
  const Op* product = fusable_product(program, value);
  return product != nullptr && has_fixed_rescale(program, *product) ? product : nullptr;
}

bool has_integer_bias(const Program& program, const Op& product) {
  return product.input(kProductBias) != kAbsent && program.dtype(product.input(kProductBias)) == DType::int32;
}

/// The bias in the result's units, which an int32 bias is not. A's scale is then a constant.
ValueId real_bias(Program& program, const Op& product) {
  const ValueId bias = product.input(kProductBias);
  if (bias == kAbsent) return kAbsent;
  const ValueId flat = program.reshape(bias, {program.type(bias).size()});
  if (!has_integer_bias(program, product)) return flat;
  const ValueId step =
      program.op("Mul", {program.reshape(product.input(kScaleA), {}), product.input(kScaleB)});
  return program.op("Mul", {program.cast(flat, DType::float32), step});
}

bool can_take(const Program& program, const Op& product) {
  return !has_integer_bias(program, product) ||
         (program.is_constant(product.input(kScaleA)) && program.type(product.input(kScaleA)).size() == 1);
}

/// The scale may be one number for all channels.
ValueId with_affine(Program& program, const Op& product, Affine affine) {
  ValueIds inputs = all_inputs(product);
  ValueId& bias = inputs[kProductBias] = real_bias(program, product);
  if (affine.scale != kAbsent) {
    inputs[kScaleB] = program.op("Mul", {inputs[kScaleB], affine.scale});
    if (bias != kAbsent) bias = program.op("Mul", {bias, affine.scale});
  }
  if (affine.shift != kAbsent)
    bias = bias == kAbsent ? affine.shift : program.op("Add", {bias, affine.shift});
  return emit_changed(program, product, inputs, product.attributes());
}

/// One factor for all passes through reshapes and transposes, as attention's does on its way to the queries.
ValueIds fold_factor(Program& program, ValueId value, ValueId factor) {
  std::vector<const Op*> moves;
  const Op* product = nullptr;
  while ((product = rescalable_product(program, value)) == nullptr) {
    const Op* move = program.is_constant(value) ? nullptr : program[value].producer;
    if (move == nullptr || !(move->is_view() || move->is("Transpose")) ||
        program.fusable(value, move->node.op) == nullptr)
      return {};
    moves.insert(moves.begin(), move);
    value = move->input(0);
  }
  if (!can_take(program, *product)) return {};
  value = with_affine(program, *product, {.scale = program.reshape(factor, {})});
  for (const Op* move : moves) {
    program.attribute_to(*move);
    value = move->is_view() ? program.reshape(value, program.shape(move->outputs[0]))
                            : program.transpose(value, permutation_of(program, *move));
  }
  program.attribute_to(*product);
  return {value};
}

ValueIds fold_arithmetic(Program& program, const Op& op, ValueId value, ValueId operand) {
  if (!program.is_constant(operand) || program.dtype(operand) != DType::float32 ||
      program.shape(value) != program.shape(op.outputs[0]))
    return {};
  const bool scales = !op.is("Add"), is_one_number = program.type(operand).size() == 1;
  const Op* product = rescalable_product(program, value);
  if (!(scales && is_one_number) &&
      (product == nullptr || channel_values(program, *product, operand) == 0 ||
       !can_take(program, *product) || !program.is_constant(product->input(kOperandB))))
    return {};
  if (scales && !is_plain_scale(program.elements(operand))) return {};
  if (op.is("Div")) operand = program.op("Reciprocal", {operand});
  if (scales && is_one_number) return fold_factor(program, value, operand);
  const ValueId vector =
      as_vector(program, operand, program.type(value).dim(product->is("QuantizedConv") ? 1 : -1));
  return {with_affine(program, *product, scales ? Affine{.scale = vector} : Affine{.shift = vector})};
}

/// The host holds a half type as fp32, and rounds no other operator's result to it.
ValueIds skip_half_cast(const Program& program, const Op& widening) {
  const Op* narrowing = program.fusable(widening.input(0), "Cast");
  if (narrowing == nullptr || !is_half(program.dtype(widening.input(0))) ||
      program.dtype(widening.outputs[0]) != DType::float32)
    return {};
  const Op* product = program[narrowing->input(0)].producer;
  if (product == nullptr || !is_quantized_product(*product) || product->input(kScaleA) == kAbsent) return {};
  return {narrowing->input(0)};
}

/// A constant with one number for each index of `axis`, and the other operand.
std::optional<std::pair<ValueId, ValueId>> row_and_rest(const Program& program, const Op& op,
                                                        std::int64_t axis) {
  for (const auto& [rest, row] : both_orders(op)) {
    if (program.is_constant(row) && !program.is_constant(rest) &&
        program.shape(rest) == program.shape(op.outputs[0]) &&
        varies_only_along(program.shape(row), program.shape(rest), axis))
      return std::pair(row, rest);
  }
  return std::nullopt;
}

/// x * gain + bias as one batch norm, which has its channels second.
ValueIds as_batch_norm(Program& program, const Op& add, bool is_image) {
  const Shape shape = program.shape(add.outputs[0]);
  if (shape.size() < 2 || (is_image && shape.size() > 4) || element_count(shape) == 0) return {};
  const std::int64_t axis = is_image ? 1 : std::ssize(shape) - 1, channels = shape[axis];
  const auto shifted = row_and_rest(program, add, axis);
  const Op* times = shifted ? program.fusable(shifted->second, "Mul") : nullptr;
  const auto scaled = times != nullptr ? row_and_rest(program, *times, axis) : std::nullopt;
  if (!scaled || !add.origin.needs_fp32.empty() || !times->origin.needs_fp32.empty()) return {};

  const auto vector = [&](ValueId value) { return as_vector(program, value, channels); };
  program.attribute_to(*times);
  const ValueId x = is_image ? scaled->second
                             : program.reshape(scaled->second, {element_count(shape) / channels, channels});
  const ValueId y = program.op("BatchNormalization",
                               {x, vector(scaled->first), vector(shifted->first), vector(program.scalar(0)),
                                vector(program.scalar(1))},
                               {{"epsilon", 0.0F}});
  return {is_image ? y : program.reshape(y, shape)};
}

}  // namespace

ValueIds fold_rescaling(Program& program, const Op& op) {
  if (op.is("Cast")) {
    ValueIds kept = skip_half_cast(program, op);
    if (!kept.empty()) program.attribute_to(*program[kept[0]].producer);
    return kept;
  }
  if (op.is("BatchNormalization")) {
    const Op* product = rescalable_product(program, op.input(0));
    if (product == nullptr || !can_take(program, *product) || !op.attributes().flag("spatial", true) ||
        !(product->is("QuantizedConv") || program.shape(op.input(0)).size() == 2))
      return {};
    const std::optional<Affine> affine = batch_norm_as_affine(program, op);
    if (!affine || !is_plain_scale(program.elements(affine->scale))) return {};
    return {with_affine(program, *product, *affine)};
  }
  if (op.is("Div")) return fold_arithmetic(program, op, op.input(0), op.input(1));
  if (!op.is("Mul") && !op.is("Add")) return {};
  for (const auto& [value, operand] : both_orders(op)) {
    if (ValueIds folded = fold_arithmetic(program, op, value, operand); !folded.empty()) return folded;
  }
  return {};
}

void join_input_rescaling(Program& program) {
  // By value: whether the product that quantizes it is a convolution.
  std::map<ValueId, bool> quantized;
  for (const Op* op : program.schedule()) {
    if (is_quantized_product(*op) && program.dtype(op->input(kOperandA)) == DType::float32)
      quantized.emplace(op->input(kOperandA), op->is("QuantizedConv"));
  }
  if (quantized.empty()) return;
  program.rewrite([&](Program&, const Op& op) {
    const auto found = op.is("Add") ? quantized.find(op.outputs[0]) : quantized.end();
    return found != quantized.end() ? as_batch_norm(program, op, found->second) : ValueIds{};
  });
}

ValueIds pass_on_channel_scales(Program& program, const Op& next) {
  const bool convolves = next.is("Conv");
  if (!convolves && !next.is("FusedMatMul")) return {};
  const Op* product = program.fusable(next.input(0), convolves ? "QuantizedConv" : "QuantizedMatMul");
  const ValueId weights = next.input(1);
  if (product == nullptr || !has_fixed_rescale(program, *product) || !program.is_constant(weights) ||
      is_block_quantized(program, weights) || next.attributes().flag("transpose_a") ||
      next.attributes().integer("group", 1) != 1 || (!convolves && program.shape(weights).size() != 2))
    return {};
  // A ReLU lets a positive factor through, and a ceiling does not. A zero point needs the second pass anyway.
  const ValueId scales = product->input(kScaleB);
  const std::optional<Bounds> bounds = fused_bounds(*product);
  if (program.type(scales).size() == 1 || (bounds && std::isfinite(bounds->high)) ||
      !program.is_constant(product->input(kScaleA)) || !program.is_readable(scales) ||
      !can_take(program, *product) || !is_centred(program, *product, kOperandA) ||
      !is_centred(program, *product, kOperandB))
    return {};
  const auto [least, most] = std::ranges::minmax(program.elements(scales).values<float>());
  // The next weights shrink by these ratios, and must stay well within the device's numbers.
  constexpr float kLeastRatio = 0x1p-10F;
  if (!(least > 0 && least >= most * kLeastRatio)) return {};

  ValueIds inputs = all_inputs(*product);
  inputs[kScaleB] = program.scalar(most);
  const ValueId ratios = program.op("Div", {scales, inputs[kScaleB]});
  if (inputs[kProductBias] != kAbsent)
    inputs[kProductBias] = program.op("Div", {real_bias(program, *product), ratios});
  const ValueId evened = emit_changed(program, *product, inputs, product->attributes());

  Shape along(program.shape(weights).size(), 1);
  along[convolves || next.attributes().flag("transpose_b") ? 1 : 0] = program.type(scales).size();
  program.attribute_to(next);
  return program.repeat(
      next, {evened, program.op("Mul", {weights, program.reshape(ratios, along)}), next.input(2)});
}

}  // namespace nnpa::passes
