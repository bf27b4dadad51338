// Register tiles for the blocked product, compiled for each instruction set.
#include "nnpa/sim/kernels/microkernel.hpp"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microkernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace nnpa::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename Sum>
using Tag = hn::CappedTag<Sum, kPanelColumns>;
using Floats = hn::Vec<Tag<float>>;
using Integers = hn::Vec<Tag<std::int32_t>>;
constexpr int kLanes = hn::MaxLanes(Tag<float>());
constexpr Index kCacheLineBytes = 64;

HWY_INLINE Floats load(const float* words) { return hn::LoadU(Tag<float>(), words); }
HWY_INLINE Floats broadcast(const float& word) { return hn::Set(Tag<float>(), word); }
HWY_INLINE Floats multiply_add(Floats a, Floats b, Floats sum) { return hn::MulAdd(a, b, sum); }

HWY_INLINE Integers broadcast(const Pair& word) {
  return hn::Set(Tag<std::int32_t>(), std::bit_cast<std::int32_t>(word));
}

#if HWY_TARGET == HWY_SCALAR
HWY_INLINE Integers load(const Pair* words) { return broadcast(*words); }

HWY_INLINE Integers multiply_add(Integers a, Integers b, Integers sum) {
  const auto x = std::bit_cast<Pair>(hn::GetLane(a));
  const auto y = std::bit_cast<Pair>(hn::GetLane(b));
  return hn::Add(sum, hn::Set(Tag<std::int32_t>(), x.even * y.even + x.odd * y.odd));
}
#else
using Halves = hn::Repartition<std::int16_t, Tag<std::int32_t>>;

HWY_INLINE Integers load(const Pair* words) {
  return hn::BitCast(Tag<std::int32_t>(), hn::LoadU(Halves(), &words->even));
}

HWY_INLINE Integers multiply_add(Integers a, Integers b, Integers sum) {
  const Tag<std::int32_t> d;
  Integers second = hn::Zero(d);
  const Integers first = hn::ReorderWidenMulAccumulate(d, hn::BitCast(Halves(), a), hn::BitCast(Halves(), b),
                                                       hn::Zero(d), second);
  return hn::Add(sum, hn::RearrangeToOddPlusEven(first, second));
}
#endif

/// kRows rows by kVectors vectors of sums, held in registers over the strip's whole depth.
template <int kRows, int kVectors, typename Word, typename Sum>
HWY_NOINLINE void multiply_tile(const Strip<Word, Sum>& strip, Index row, Index column) {
  const Tag<Sum> d;
  const Index panel_words = strip.depth * kPanelColumns;
  const Index left_stride = strip.left.stride;
  const Word* left = strip.left.data + row * left_stride;
  const Word* right = strip.panels + column / kPanelColumns * panel_words + column % kPanelColumns;
  Sum* sums = strip.sums + row * kStripColumns + column;

  hn::Vec<Tag<Sum>> tile[kRows * kVectors];
  const auto place = [&](int i) { return sums + i / kVectors * kStripColumns + i % kVectors * kLanes; };
  if (strip.resume) {
#pragma GCC unroll 16
    for (int i = 0; i < kRows * kVectors; ++i) tile[i] = hn::Load(d, place(i));
  } else {
#pragma GCC unroll 16
    for (int i = 0; i < kRows * kVectors; ++i) tile[i] = hn::Zero(d);
  }

  // Rolled up, this loop is short enough that its speed depends on where the linker puts it.
#pragma GCC unroll 4
  for (const Word* end = left + strip.depth; left != end; ++left, right += kPanelColumns) {
    hn::Vec<Tag<Sum>> b[kVectors];
#pragma GCC unroll 16
    for (int v = 0; v < kVectors; ++v) {
      b[v] = load(right + v * kLanes / kPanelColumns * panel_words + v * kLanes % kPanelColumns);
    }
#pragma GCC unroll 16
    for (int r = 0; r < kRows; ++r) {
      const auto a = broadcast(left[r * left_stride]);
#pragma GCC unroll 16
      for (int v = 0; v < kVectors; ++v)
        tile[r * kVectors + v] = multiply_add(a, b[v], tile[r * kVectors + v]);
    }
  }

#pragma GCC unroll 16
  for (int i = 0; i < kRows * kVectors; ++i) hn::Store(tile[i], d, place(i));
}

/// Spreads the prefetching of some memory over a number of tiles.
class Prefetcher {
 public:
  Prefetcher(Bytes bytes, Index tiles)
      : data_(static_cast<const char*>(bytes.data)),
        size_(bytes.size),
        share_(divide_up(bytes.size, tiles)) {}

  HWY_INLINE void advance() {
    for (const Index end = std::min(size_, done_ + share_); done_ < end; done_ += kCacheLineBytes) {
      __builtin_prefetch(data_ + done_, 0, 2);
    }
  }

 private:
  const char* data_;
  Index size_, share_, done_ = 0;
};

/// Fewer rows take more columns, so that enough independent sums are in flight to hide the adder's latency.
template <int kRows, typename Word, typename Sum>
HWY_INLINE void multiply_rows(const Strip<Word, Sum>& strip, Index row, Prefetcher& prefetcher) {
  constexpr int kWanted = kRows == 1 ? 8 : (kRows <= 3 ? 4 : 2);
  constexpr int kVectors = std::min<int>(kWanted, kStripColumns / kLanes);
  Index column = 0;
  for (; column + (kVectors - 1) * kLanes < strip.columns; column += kVectors * kLanes) {
    prefetcher.advance();
    multiply_tile<kRows, kVectors>(strip, row, column);
  }
  for (; column < strip.columns; column += kLanes) multiply_tile<kRows, 1>(strip, row, column);
}

template <typename Word, typename Sum>
HWY_INLINE void multiply_any_strip(const Strip<Word, Sum>& strip) {
  // With one row of tiles there is no time to hide a prefetch in.
  const Index tiles = divide_up(strip.rows, kTileRows) * std::max<Index>(1, strip.columns / kLanes / 2);
  Prefetcher prefetcher(strip.rows > kTileRows ? strip.prefetch : Bytes{}, tiles);
  Index row = 0;
  for (; row + kTileRows <= strip.rows; row += kTileRows) multiply_rows<kTileRows>(strip, row, prefetcher);
  switch (strip.rows - row) {
    case 1: return multiply_rows<1>(strip, row, prefetcher);
    case 2: return multiply_rows<2>(strip, row, prefetcher);
    case 3: return multiply_rows<3>(strip, row, prefetcher);
    case 4: return multiply_rows<4>(strip, row, prefetcher);
    case 5: return multiply_rows<5>(strip, row, prefetcher);
    default: return;
  }
}

void multiply_floats(const Strip<float, float>& strip) { multiply_any_strip(strip); }
void multiply_integers(const Strip<Pair, std::int32_t>& strip) { multiply_any_strip(strip); }

void sum_taps(const float* x, const Index* offsets, const float* weights, Index taps, float bias, float* y,
              Index count) {
  constexpr int kVectors = std::min<int>(8, kWeightedSumSlack / kLanes);
  for (Index i = 0; i < count; i += kVectors * kLanes) {
    Floats sums[kVectors];
#pragma GCC unroll 16
    for (Floats& sum : sums) sum = broadcast(bias);
    for (Index tap = 0; tap < taps; ++tap) {
      const Floats weight = broadcast(weights[tap]);
      const float* values = x + offsets[tap] + i;
#pragma GCC unroll 16
      for (int v = 0; v < kVectors; ++v) sums[v] = multiply_add(weight, load(values + v * kLanes), sums[v]);
    }
#pragma GCC unroll 16
    for (int v = 0; v < kVectors; ++v) hn::StoreU(sums[v], Tag<float>(), y + i + v * kLanes);
  }
}

}  // namespace
}  // namespace nnpa::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnpa::kernels {

HWY_EXPORT(multiply_floats);
HWY_EXPORT(multiply_integers);
HWY_EXPORT(sum_taps);

void multiply_strip(const Strip<float, float>& strip) { HWY_DYNAMIC_DISPATCH(multiply_floats)(strip); }
void multiply_strip(const Strip<Pair, std::int32_t>& strip) {
  HWY_DYNAMIC_DISPATCH(multiply_integers)(strip);
}

void weighted_sum(const float* x, const Index* offsets, const float* weights, Index taps, float bias,
                  float* y, Index count) {
  HWY_DYNAMIC_DISPATCH(sum_taps)(x, offsets, weights, taps, bias, y, count);
}

}  // namespace nnpa::kernels
#endif
