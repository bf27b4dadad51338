#include "nnpa/runtime/ops/quantized/codes.hpp"

#include <cmath>

#include "nnpa/runtime/ops/elementwise/broadcast.hpp"

namespace nnpa::ops {

QuantizationStep step_for(kernels::ValueRange range, DType codes, bool symmetric) {
  const float low = std::min(range.min, 0.0F), high = std::max(range.max, 0.0F);
  const std::int32_t least_code = codes == DType::int8 ? -128 : 0;
  float scale = symmetric ? std::max(-low, high) / 127 : (high - low) / 255;
  if (scale == 0) scale = 1;
  if (symmetric) return {scale, least_code + 128};
  // fmax turns the NaN of an infinite range into the least code.
  const float zero = std::fmin(std::fmax(least_code - low / scale, least_code), least_code + 255);
  return {scale, static_cast<std::int32_t>(std::nearbyint(zero))};
}

void quantize_as(DType codes, const float* x, QuantizationStep step, std::byte* target, Index count) {
  if (codes == DType::uint8) {
    kernels::quantize(x, step.scale, step.zero_point, reinterpret_cast<std::uint8_t*>(target), count);
  } else {
    kernels::quantize(x, step.scale, step.zero_point, reinterpret_cast<std::int8_t*>(target), count);
  }
}

void dequantize_as(DType codes, const std::byte* source, QuantizationStep step, float* x, Index count) {
  if (codes == DType::uint8) {
    kernels::dequantize(reinterpret_cast<const std::uint8_t*>(source), step.scale, step.zero_point, x, count);
  } else {
    kernels::dequantize(reinterpret_cast<const std::int8_t*>(source), step.scale, step.zero_point, x, count);
  }
}

void flip_bits(const std::int8_t* source, std::uint8_t mask, std::int8_t* target, Index count) {
  kernels::parallel_for(count, 1 << 17, [=](Index begin, Index end) {
    for_each_element<true>(end - begin, [=](Index i) {
      target[begin + i] = static_cast<std::int8_t>(source[begin + i] ^ mask);
    });
  });
}

}  // namespace nnpa::ops
