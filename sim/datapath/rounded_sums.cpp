// Register tiles whose sums are rounded to a cell after each addition, compiled for each instruction set.
#include "nnpa/sim/datapath/rounded_sums.hpp"

#include <algorithm>

#include "nnpa/sim/datapath/codec.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "rounded_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "nnpa/sim/kernels/elementary-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nnpa::datapath::HWY_NAMESPACE {
namespace {

using namespace kernels::HWY_NAMESPACE;
using kernels::kStripColumns;
using FloatStrip = kernels::Strip<float, float>;
static_assert(kGroup % kLanes == 0);

// A rounding gives what Codec would read back from the cell, without making the cell.

HWY_INLINE Integers magnitude_of(Floats x) { return hn::And(bits_of(x), splat_integer(0x7FFFFFFF)); }

/// NaN has a larger bit pattern than any number, so it stays NaN.
HWY_INLINE Floats spoiled_from(std::int32_t first_overflow, Integers magnitude, Integers rounded) {
  const auto overflows = hn::Gt(magnitude, splat_integer(first_overflow - 1));
  return with_bits(hn::Or(rounded, hn::VecFromMask(IntegerTag(), overflows)));
}

struct ToDlfloat16 {
  static constexpr std::int32_t kHalfStep = 0x2000;
  /// The least bit pattern that rounds to the cell.
  static constexpr std::int32_t first_of(std::int32_t cell) { return ((cell + 0xC000) << 14) - kHalfStep; }

  static HWY_INLINE Floats round(Floats x) {
    const Integers magnitude = magnitude_of(x);
    const Integers kept = hn::IfThenElse(hn::Lt(magnitude, splat_integer(first_of(1))), bits_of(splat(-0.0F)),
                                         splat_integer(-2 * kHalfStep));
    return spoiled_from(first_of(isa::kNinf), magnitude,
                        hn::And(bits_of(x) + splat_integer(kHalfStep), kept));
  }
};

struct ToBinary16 {
  static HWY_INLINE Floats round(Floats x) {
    const Integers magnitude = magnitude_of(x);
    // Beside a number 2^13 times its leading bit, fp32 keeps 11 bits of a value. Subnormals share one step.
    const Integers leading = hn::Max(hn::And(magnitude, bits_of(splat(kInfinity))), bits_of(splat(0x1p-14F)));
    const Floats rounder = with_bits(leading) * splat(0x1p13F);
    const Integers rounded = bits_of(with_bits(magnitude) + rounder - rounder);
    return spoiled_from(0x477FF000, magnitude, hn::Or(rounded, hn::Xor(bits_of(x), magnitude)));
  }
};

/// kVectors vectors of one row's sums, over one chunk. If `apart`, the chunk is summed from zero and then
/// added.
template <typename Rounding, int kVectors>
HWY_INLINE void add_to_tile(const FloatStrip& strip, Range chunk, bool apart, Index row, Index column) {
  const FloatTag d;
  const Index panel_words = strip.depth * kGroup;
  const float* left = strip.left.data + row * strip.left.stride + chunk.begin;
  const float* right = strip.panels + column / kGroup * panel_words + chunk.begin * kGroup + column % kGroup;
  float* sums = strip.sums + row * kStripColumns + column;

  Floats tile[kVectors];
#pragma GCC unroll 4
  for (int v = 0; v < kVectors; ++v) tile[v] = apart ? hn::Zero(d) : hn::Load(d, sums + v * kLanes);
  for (Index k = 0; k < chunk.size; ++k, right += kGroup) {
    const Floats a = splat(left[k]);
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) {
      const Floats b = hn::LoadU(d, right + v * kLanes / kGroup * panel_words + v * kLanes % kGroup);
      // The product is exact, so it does not matter whether the processor fuses this.
      tile[v] = Rounding::round(hn::MulAdd(a, b, tile[v]));
    }
  }
#pragma GCC unroll 4
  for (int v = 0; v < kVectors; ++v) {
    float* sum = sums + v * kLanes;
    hn::Store(apart ? Rounding::round(hn::Load(d, sum) + tile[v]) : tile[v], d, sum);
  }
}

template <typename Rounding>
HWY_INLINE void add_chunk_as(const FloatStrip& strip, Range chunk, bool apart) {
  // This many independent sums hide the latency of a rounding.
  constexpr int kVectors = 4;
  for (Index row = 0; row < strip.rows; ++row) {
    Index column = 0;
    for (; column + (kVectors - 1) * kLanes < strip.columns; column += kVectors * kLanes)
      add_to_tile<Rounding, kVectors>(strip, chunk, apart, row, column);
    for (; column < strip.columns; column += kLanes)
      add_to_tile<Rounding, 1>(strip, chunk, apart, row, column);
  }
}

void add_chunk(isa::CellFormat format, const FloatStrip& strip, Range chunk, bool apart) {
  if (format == isa::CellFormat::dlfloat16) return add_chunk_as<ToDlfloat16>(strip, chunk, apart);
  add_chunk_as<ToBinary16>(strip, chunk, apart);
}

}  // namespace
}  // namespace nnpa::datapath::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnpa::datapath {

HWY_EXPORT(add_chunk);

void add_products(const isa::Extensions& extensions, const kernels::Strip<float, float>& strip, Index first,
                  Index channels) {
  if (extensions.accumulation == isa::Accumulation::fp32) return kernels::multiply_strip(strip);
  if (!strip.resume) std::fill_n(strip.sums, strip.rows * kernels::kStripColumns, 0.0F);
  const bool apart = extensions.accumulation == isa::Accumulation::dlfloat16_chunked;
  for (Range chunk; chunk.end() < strip.depth;) {
    const Index channel = (first + chunk.end()) % channels;
    chunk = {chunk.end(), std::min({kCells, channels - channel, strip.depth - chunk.end()})};
    HWY_DYNAMIC_DISPATCH(add_chunk)(extensions.cell_format, strip, chunk, apart);
  }
}

}  // namespace nnpa::datapath
#endif
