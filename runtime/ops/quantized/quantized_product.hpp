// The runtime's own quantized operators. Every product of 8-bit codes becomes one of the first two.
#pragma once

#include <cstdint>
#include <string_view>

namespace nnpa::ops {

/// Has the attributes of nnpa::FusedMatMul. A's scale and zero point may be by row, and B's by column.
inline constexpr std::string_view kQuantizedMatMul = "nnpa::QuantizedMatMul";
/// Has the attributes of Conv. B is the weights, whose scale and zero point may be by output channel.
inline constexpr std::string_view kQuantizedConv = "nnpa::QuantizedConv";

/// Their inputs. All but the two operands are optional.
///
/// Without scales the output is the int32 sums of (a - a's zero point) * (b - b's zero point). With them it
/// is sums * a's scale * b's scale, clamped, in fp32. The bias has one value an output channel: an int32 one
/// is added to the sums, an fp32 one to the scaled sums.
///
/// A may be fp32, with one scale. The product then quantizes it first: to its zero point's type, or to int8.
enum QuantizedInput : std::uint8_t {
  kOperandA,
  kScaleA,
  kZeroA,
  kOperandB,
  kScaleB,
  kZeroB,
  kProductBias,
  kQuantizedInputs,
};

/// Gives the scale and the zero point that suit an fp32 tensor, as step_for does. The codes are int8 unless
/// the flag "unsigned" is set; "symmetric" is a flag too. With "axis" there is a pair for each index of it.
inline constexpr std::string_view kFindScale = "nnpa::FindScale";

/// DequantizeLinear and then QuantizeLinear of 8-bit codes: the codes, then two scales with their zero
/// points.
inline constexpr std::string_view kRequantize = "nnpa::Requantize";

}  // namespace nnpa::ops
