// The two operators that every product of 8-bit codes becomes.
#pragma once

#include <cstdint>
#include <string_view>

namespace nnpa::ops {

/// Has the attributes of nnpa::FusedMatMul. A's scale and zero point may be by row, and B's by column.
inline constexpr std::string_view kQuantizedMatMul = "nnpa::QuantizedMatMul";
/// Has the attributes of Conv. B is the weights, whose scale and zero point may be by output channel.
inline constexpr std::string_view kQuantizedConv = "nnpa::QuantizedConv";

/// Their inputs. All but the two tensors of codes are optional.
///
/// Without scales the output is the int32 sums of (a - a's zero point) * (b - b's zero point). With them it
/// is sums * a's scale * b's scale, clamped, in fp32; and with an output scale, that value's code. The bias
/// has one value an output channel: an int32 one is added to the sums, an fp32 one to the scaled sums.
enum QuantizedInput : std::uint8_t {
  kCodesA,
  kScaleA,
  kZeroA,
  kCodesB,
  kScaleB,
  kZeroB,
  kProductBias,
  kScaleY,
  kZeroY,
  kQuantizedInputs,
};

}  // namespace nnpa::ops
