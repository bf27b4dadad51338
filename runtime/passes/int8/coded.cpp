#include "nnpa/runtime/passes/int8/coded.hpp"

#include "nnpa/runtime/ops/quantized/codes.hpp"
#include "nnpa/runtime/passes/patterns.hpp"

namespace nnpa::passes {
namespace {

using enum ops::QuantizedInput;

/// Looks through the reshape or transpose of a constant.
std::optional<Coded> moved_constant(Program& program, const Op& move) {
  std::optional<Coded> coded = coded_source(program, move.input(0));
  if (!coded) return std::nullopt;
  if (!move.is("Transpose")) {
    if (coded->axis) return std::nullopt;
    coded->codes = program.reshape(coded->codes, program.shape(move.outputs[0]));
    return coded;
  }
  const Ints permutation = permutation_of(program, move);
  coded->codes = program.transpose(coded->codes, permutation);
  if (coded->axis) coded->axis = std::ranges::find(permutation, *coded->axis) - permutation.begin();
  return coded;
}

bool same_number(const Program& program, ValueId a, ValueId b) {
  const auto number = [&](ValueId value) { return value == kAbsent ? 0.0 : scalar_value(program, value); };
  return a == b || (number(a) && number(a) == number(b));
}

}  // namespace

std::optional<Coded> coded_source(Program& program, ValueId value) {
  const Op* op = value == kAbsent ? nullptr : program[value].producer;
  if (op == nullptr || program.dtype(value) != DType::float32) return std::nullopt;
  if (program.is_constant(value) && (op->is_view() || op->is("Transpose")))
    return moved_constant(program, *op);
  if (!op->is("DequantizeLinear") || !ops::is_8_bit(program.dtype(op->input(0)))) return std::nullopt;

  Coded coded{op->input(0), op->input(1), op->input(2)};
  if (program.type(coded.scale).size() == 1) return coded;
  if (op->attributes().integer("block_size", 0) != 0) return std::nullopt;
  coded.axis = normalize_axis(op->attributes().integer("axis", 1), program.type(value).rank());
  return coded;
}

std::optional<Coded> coded_result(Program& program, const Op& op) {
  if (!op.is("QuantizeLinear") || !ops::is_8_bit(program.dtype(op.outputs[0])) ||
      program.type(op.input(1)).size() != 1)
    return std::nullopt;
  Coded coded{op.outputs[0], op.input(1), op.input(2)};
  coded.zero = explicit_zero(program, coded);
  return coded;
}

ValueId explicit_zero(Program& program, const Coded& coded) {
  return coded.zero != kAbsent ? coded.zero : program.scalar(0, program.dtype(coded.codes));
}

bool same_step(const Program& program, const Coded& a, const Coded& b) {
  return !a.axis && !b.axis && program.dtype(a.codes) == program.dtype(b.codes) &&
         same_number(program, a.scale, b.scale) && same_number(program, a.zero, b.zero);
}

bool is_sane_scale(double scale) {
  // Above this, 255 steps span more than the device's numbers do.
  constexpr double kLargest = 3e7, kSmallest = 1e-30;
  return scale >= kSmallest && scale <= kLargest;
}

bool is_float_product(const Op& op) { return op.is("MatMul") || op.is("FusedMatMul") || op.is("Conv"); }

bool is_quantized_product(const Op& op) { return op.is("QuantizedMatMul") || op.is("QuantizedConv"); }

std::optional<std::int64_t> weights_channel_axis(const Program& program, const Op& op) {
  if (op.is("Conv")) return 0;
  const std::int64_t rank = program.type(op.input(1)).rank();
  if (rank < 2) return std::nullopt;
  return op.attributes().flag("transpose_b") ? rank - 2 : rank - 1;
}

ValueId emit_quantized_product(Program& program, const Op& linear, const Coded& a, const Coded& b) {
  return program.op(linear.is("Conv") ? ops::kQuantizedConv : ops::kQuantizedMatMul,
                    {a.codes, a.scale, a.zero, b.codes, b.scale, b.zero, linear.input(2)},
                    linear.attributes());
}

const Op* fusable_product(const Program& program, ValueId value) {
  const Op* op = program.fusable(value, "QuantizedMatMul");
  if (op == nullptr) op = program.fusable(value, "QuantizedConv");
  return op != nullptr && !fused_bounds(*op) ? op : nullptr;
}

ValueIds all_inputs(const Op& product) {
  ValueIds inputs = product.inputs;
  inputs.resize(kQuantizedInputs, kAbsent);
  return inputs;
}

ValueId emit_changed(Program& program, const Op& product, const ValueIds& inputs, Attributes attributes) {
  program.attribute_to(product);
  const ValueId result = program.op(ops::qualified_name(product.node), inputs, std::move(attributes));
  if (is_half(program[product.outputs[0]].operand.declared))
    program[result].operand.declared = program[product.outputs[0]].operand.declared;
  return remarked(program, result, product.remark);
}

std::int64_t channel_values(const Program& program, const Op& product, ValueId operand) {
  const Shape& shape = program.shape(product.outputs[0]);
  if (program.shape(product.input(kOperandB)).size() < 2) return 0;
  const std::int64_t axis = product.is("QuantizedConv") ? 1 : std::ssize(shape) - 1;
  return varies_only_along(program.shape(operand), shape, axis) ? program.type(operand).size() : 0;
}

bool is_centred(const Program& program, const Op& product, ops::QuantizedInput operand) {
  const ValueId zero = product.input(operand == kOperandA ? kZeroA : kZeroB);
  if (zero == kAbsent) return program.dtype(product.input(operand)) != DType::uint8;
  // One that is derived from weights is not looked at, since timing mode does not load them.
  const Op* producer = program[zero].producer;
  if (!program.is_constant(zero) || (producer != nullptr && producer->is("FindScale"))) return false;
  const Tensor& zeros = program.elements(zero);
  for (std::int64_t i = 0; i < zeros.size(); ++i) {
    if (ops::code_at(zeros, i) != (zeros.dtype() == DType::uint8 ? 128 : 0)) return false;
  }
  return true;
}

ValueId remarked(Program& program, ValueId value, std::string remark) {
  if (Op* op = program[value].producer) op->remark = std::move(remark);
  return value;
}

}  // namespace nnpa::passes
