// Range, quantization and dequantization loops, compiled for each instruction set.
#include "nnpa/sim/kernels/quantize.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "nnpa/sim/kernels/share.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "quantize.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "nnpa/sim/kernels/elementary-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nnpa::kernels::HWY_NAMESPACE {
namespace {

ValueRange range_loop(const float* x, Index count) {
  const FloatTag d;
  constexpr int kChains = 4;
  Floats lows[kChains];
  Floats highs[kChains];
#pragma GCC unroll 4
  for (int v = 0; v < kChains; ++v) {
    lows[v] = splat(kInfinity);
    highs[v] = splat(-kInfinity);
  }
  auto numbers = hn::FirstN(d, kLanes);
  Index i = 0;
  for (; i + kChains * kLanes <= count; i += kChains * kLanes) {
#pragma GCC unroll 4
    for (int v = 0; v < kChains; ++v) {
      const Floats value = hn::LoadU(d, x + i + v * kLanes);
      numbers = hn::And(numbers, hn::Eq(value, value));
      lows[v] = at_most(lows[v], value);
      highs[v] = at_least(highs[v], value);
    }
  }
  ValueRange range{
      hn::GetLane(hn::MinOfLanes(d, hn::Min(hn::Min(lows[0], lows[1]), hn::Min(lows[2], lows[3])))),
      hn::GetLane(hn::MaxOfLanes(d, hn::Max(hn::Max(highs[0], highs[1]), hn::Max(highs[2], highs[3]))))};
  bool has_nan = !hn::AllTrue(d, numbers);
  for (; i < count; ++i) {
    range = {std::min(range.min, x[i]), std::max(range.max, x[i])};
    has_nan |= std::isnan(x[i]);
  }
  // Which of two zeros was met first depends on the vector width; adding zero makes both +0.
  return {range.min + 0.0F, range.max + 0.0F, has_nan};
}

/// round(x / scale) limited to [low, high], plus kRounder. A NaN quotient counts as zero.
HWY_INLINE Floats shifted_steps(Floats x, Floats scale, Floats low, Floats high) {
  const Floats quotient = x / scale;
  const Floats number = hn::IfThenElseZero(hn::Eq(quotient, quotient), quotient);
  return hn::Min(hn::Max(number, low), high) + splat(kRounder);
}

/// Calls `convert(values, results)` for each vector of values. The last call overlaps the one before it, or
/// works on copies.
template <typename Result, typename Convert>
HWY_INLINE void convert_all(const float* x, Result* y, Index count, Convert convert) {
  if (count >= kLanes) {
    for (Index i = 0; i < count; i += kLanes)
      convert(x + std::min(i, count - kLanes), y + std::min(i, count - kLanes));
    return;
  }
  float values[kLanes] = {};
  Result results[kLanes];
  std::copy_n(x, count, values);
  convert(values, results);
  std::copy_n(results, count, y);
}

/// Stores the low byte of round(x / scale) + zero_point, limited to [low, high].
void quantize_loop(const float* x, float scale, std::int32_t zero_point, std::int32_t low, std::int32_t high,
                   std::uint8_t* q, Index count) {
  const hn::Rebind<std::uint8_t, FloatTag> bytes;
  const Floats lowest = splat(static_cast<float>(low - zero_point));
  const Floats highest = splat(static_cast<float>(high - zero_point));
  convert_all(x, q, count, [=](const float* source, std::uint8_t* target) HWY_ATTR {
    const Integers rounded =
        bits_of(shifted_steps(hn::LoadU(FloatTag(), source), splat(scale), lowest, highest));
    const auto code = hn::BitCast(hn::RebindToUnsigned<FloatTag>(), rounded + splat_integer(zero_point));
    hn::StoreU(hn::TruncateTo(bytes, code), bytes, target);
  });
}

void steps_loop(const float* x, float scale, float low, float high, float* steps, Index count) {
  convert_all(x, steps, count, [=](const float* source, float* target) HWY_ATTR {
    const Floats shifted =
        shifted_steps(hn::LoadU(FloatTag(), source), splat(scale), splat(low), splat(high));
    hn::StoreU(shifted - splat(kRounder), FloatTag(), target);
  });
}

template <typename Code>
HWY_INLINE void dequantize_loop(const Code* q, float scale, std::int32_t zero_point, float* x, Index count) {
  Index i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const Integers code = hn::PromoteTo(IntegerTag(), hn::LoadU(hn::Rebind<Code, FloatTag>(), q + i));
    hn::StoreU(hn::ConvertTo(FloatTag(), code - splat_integer(zero_point)) * splat(scale), FloatTag(), x + i);
  }
  for (; i < count; ++i) x[i] = static_cast<float>(q[i] - zero_point) * scale;
}

void dequantize_signed(const std::int8_t* q, float scale, std::int32_t zero_point, float* x, Index count) {
  dequantize_loop(q, scale, zero_point, x, count);
}

void dequantize_unsigned(const std::uint8_t* q, float scale, std::int32_t zero_point, float* x, Index count) {
  dequantize_loop(q, scale, zero_point, x, count);
}

void dequantize_sums(const std::int32_t* q, float scale, std::int32_t zero_point, float* x, Index count) {
  Index i = 0;
  // Subtracting a zero point could overflow 32 bits.
  for (; zero_point == 0 && i + kLanes <= count; i += kLanes) {
    hn::StoreU(hn::ConvertTo(FloatTag(), hn::LoadU(IntegerTag(), q + i)) * splat(scale), FloatTag(), x + i);
  }
  for (; i < count; ++i) x[i] = static_cast<float>(std::int64_t{q[i]} - zero_point) * scale;
}

}  // namespace
}  // namespace nnpa::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnpa::kernels {

HWY_EXPORT(range_loop);
HWY_EXPORT(quantize_loop);
HWY_EXPORT(steps_loop);
HWY_EXPORT(dequantize_signed);
HWY_EXPORT(dequantize_unsigned);
HWY_EXPORT(dequantize_sums);

namespace {

template <typename Code>
void quantize_codes(const float* x, float scale, std::int32_t zero_point, Code* q, Index count) {
  using Limits = std::numeric_limits<Code>;
  share_elements(count, kCheapElements, [&](Index at, Index size) {
    const auto loop = HWY_DYNAMIC_DISPATCH(quantize_loop);
    loop(x + at, scale, zero_point, Limits::min(), Limits::max(), reinterpret_cast<std::uint8_t*>(q + at),
         size);
  });
}

template <typename Code, typename Loop>
void dequantize_codes(Loop loop, const Code* q, float scale, std::int32_t zero_point, float* x, Index count) {
  share_elements(count, kCheapElements,
                 [&](Index at, Index size) { loop(q + at, scale, zero_point, x + at, size); });
}

}  // namespace

ValueRange value_range(const float* x, Index count) {
  const auto loop = HWY_DYNAMIC_DISPATCH(range_loop);
  if (count < 2 * kCheapElements) return loop(x, count);
  ValueRange range = loop(x, 0);
  std::mutex mutex;
  share_elements(count, kCheapElements, [&](Index at, Index size) {
    const ValueRange part = loop(x + at, size);
    const std::lock_guard lock(mutex);
    range = {std::min(range.min, part.min), std::max(range.max, part.max), range.has_nan || part.has_nan};
  });
  return range;
}

void quantize(const float* x, float scale, std::int32_t zero_point, std::int8_t* q, Index count) {
  quantize_codes(x, scale, zero_point, q, count);
}

void quantize(const float* x, float scale, std::int32_t zero_point, std::uint8_t* q, Index count) {
  quantize_codes(x, scale, zero_point, q, count);
}

void count_steps(const float* x, float scale, std::int32_t low, std::int32_t high, float* steps,
                 Index count) {
  HWY_DYNAMIC_DISPATCH(steps_loop)(x, scale, static_cast<float>(low), static_cast<float>(high), steps, count);
}

void round_to_int8(const float* x, std::int8_t low, std::int8_t high, std::int8_t* q, Index count) {
  HWY_DYNAMIC_DISPATCH(quantize_loop)(x, 1, 0, low, high, reinterpret_cast<std::uint8_t*>(q), count);
}

void dequantize(const std::int8_t* q, float scale, std::int32_t zero_point, float* x, Index count) {
  dequantize_codes(HWY_DYNAMIC_DISPATCH(dequantize_signed), q, scale, zero_point, x, count);
}

void dequantize(const std::uint8_t* q, float scale, std::int32_t zero_point, float* x, Index count) {
  dequantize_codes(HWY_DYNAMIC_DISPATCH(dequantize_unsigned), q, scale, zero_point, x, count);
}

void dequantize(const std::int32_t* q, float scale, std::int32_t zero_point, float* x, Index count) {
  dequantize_codes(HWY_DYNAMIC_DISPATCH(dequantize_sums), q, scale, zero_point, x, count);
}

}  // namespace nnpa::kernels
#endif
