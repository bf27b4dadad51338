// Finds the 8-bit codes behind a real value.
#pragma once

#include <optional>

#include "nnpa/runtime/ops/quantized/quantized_product.hpp"
#include "nnpa/runtime/passes/program.hpp"

namespace nnpa::passes {

/// A value as (codes - zero) * scale.
struct Coded {
  ValueId codes = kAbsent, scale = kAbsent, zero = kAbsent;
  /// The axis along which the scale varies; none if there is one for all.
  std::optional<std::int64_t> axis;
};

/// What `value` was dequantized from, even if that has been folded into a constant and transposed since.
std::optional<Coded> coded_source(Program& program, ValueId value);

/// The result of a QuantizeLinear to 8 bits with one scale for all, and with its zero point spelled out.
std::optional<Coded> coded_result(Program& program, const Op& op);

/// The zero point, or a zero of the codes' type if there is none.
ValueId explicit_zero(Program& program, const Coded& coded);

/// Whether two single scales and zero points are certain to be equal, and the codes are of one type.
bool same_step(const Program& program, const Coded& a, const Coded& b);

/// Whether a scale is positive, and far enough from the ends of fp32 for every code to keep a value of its
/// own.
bool is_sane_scale(double scale);

/// These are the matmuls and convolutions, on real values and on codes.
bool is_float_product(const Op& op);
bool is_quantized_product(const Op& op);

/// The axis of a matmul's or a convolution's weights that counts the output channels; none for a vector.
std::optional<std::int64_t> weights_channel_axis(const Program& program, const Op& op);

/// The quantized product that does a float matmul's or convolution's work on these operands.
ValueId emit_quantized_product(Program& program, const Op& linear, const Coded& a, const Coded& b);

/// The quantized product that computes `value`, if nothing else uses that and no clamp has been fused into
/// it.
const Op* fusable_product(const Program& program, ValueId value);
/// A quantized product's inputs, the absent ones at the end too.
ValueIds all_inputs(const Op& product);
/// Emits a quantized product again, as its own node's work.
ValueId emit_changed(Program& program, const Op& product, const ValueIds& inputs, Attributes attributes);
/// How many values `operand` has if it is one for all or one for each output channel, and else zero.
std::int64_t channel_values(const Program& program, const Op& product, ValueId operand);
/// Whether the zero point of kOperandA or kOperandB is known to be the middle code, which the s8 unit
/// assumes.
bool is_centred(const Program& program, const Op& product, ops::QuantizedInput operand);

/// Says what the operation that computes `value` stands for, in the plan.
ValueId remarked(Program& program, ValueId value, std::string remark);

}  // namespace nnpa::passes
