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

/// Element `index` of an int8 or uint8 tensor; zero if the tensor is absent.
inline std::int32_t code_at(const Tensor& codes, Index index = 0) {
  if (!codes) return 0;
  return codes.dtype() == DType::uint8 ? codes.data<std::uint8_t>()[index] : codes.data<std::int8_t>()[index];
}

/// kernels::quantize, into elements [first, first + count) of an int8 or uint8 tensor.
void quantize_into(const float* x, QuantizationStep step, Tensor& codes, Index first, Index count);

}  // namespace nnpa::ops
