// Linear quantization: a real value is (code - zero point) * scale.
#pragma once

#include <cstdint>

#include "nnpa/runtime/ops/nn/operands.hpp"
#include "nnpa/sim/kernels/quantize.hpp"

namespace nnpa::ops {

constexpr bool is_8_bit(DType type) { return type == DType::int8 || type == DType::uint8; }

struct QuantizationStep {
  float scale = 1;
  std::int32_t zero_point = 0;
};

/// The step that spreads `range`, widened to hold zero, over the codes of int8 or uint8. If it is
/// `symmetric`, zero is the middle code and 127 codes lie on each side. A range of zero has the scale 1.
QuantizationStep step_for(kernels::ValueRange range, DType codes, bool symmetric);

/// Element `index` of an int8 or uint8 tensor.
inline std::int32_t code_at(const Tensor& codes, Index index = 0) {
  const std::uint8_t bits = codes.data<std::uint8_t>()[index];
  return codes.dtype() == DType::uint8 || bits < 128 ? bits : bits - 256;
}

/// kernels::quantize, to int8 or uint8.
void quantize_as(DType codes, const float* x, QuantizationStep step, std::byte* target, Index count);

/// kernels::dequantize, from int8 or uint8.
void dequantize_as(DType codes, const std::byte* source, QuantizationStep step, float* x, Index count);

/// target = source XOR mask, perhaps in place.
void flip_bits(const std::int8_t* source, std::uint8_t mask, std::int8_t* target, Index count);

}  // namespace nnpa::ops
