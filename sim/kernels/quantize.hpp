// Linear quantization of dense arrays. Long arrays are shared among the threads.
#pragma once

#include <cstdint>

#include "nnpa/sim/kernels/parallel.hpp"

namespace nnpa::kernels {

struct ValueRange {
  float min, max;
  bool has_nan = false;
};

/// The limits ignore NaN. With no number to look at, min is +inf and max is -inf.
ValueRange value_range(const float* x, Index count);

/// q = saturate(round(x / scale) + zero_point), ties to even. A NaN quotient gives the zero point.
void quantize(const float* x, float scale, std::int32_t zero_point, std::int8_t* q, Index count);
void quantize(const float* x, float scale, std::int32_t zero_point, std::uint8_t* q, Index count);

/// The same as a code less its zero point: steps = round(x / scale), limited to [low, high]. On one thread.
void count_steps(const float* x, float scale, std::int32_t low, std::int32_t high, float* steps, Index count);

/// q = round(x) limited to [low, high], ties to even; NaN counts as zero. On one thread.
void round_to_int8(const float* x, std::int8_t low, std::int8_t high, std::int8_t* q, Index count);

/// x = (q - zero_point) * scale.
void dequantize(const std::int8_t* q, float scale, std::int32_t zero_point, float* x, Index count);
void dequantize(const std::uint8_t* q, float scale, std::int32_t zero_point, float* x, Index count);
void dequantize(const std::int32_t* q, float scale, std::int32_t zero_point, float* x, Index count);

}  // namespace nnpa::kernels
