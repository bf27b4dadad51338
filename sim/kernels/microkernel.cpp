// Register tiles for the blocked product, compiled for each instruction set.
#include "nnpa/sim/kernels/microkernel.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#ifdef __aarch64__
#include <sys/auxv.h>
#endif

#include "nnpa/sim/kernels/prefetcher.hpp"
#include "nnpa/sim/kernels/sparse_rows.hpp"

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

HWY_INLINE Floats load(const float* words) { return hn::LoadU(Tag<float>(), words); }
HWY_INLINE Floats broadcast(const float& word) { return hn::Set(Tag<float>(), word); }
HWY_INLINE Floats multiply_add(float /*word*/, Floats a, Floats b, Floats sum) {
  return hn::MulAdd(a, b, sum);
}

template <typename Word>
HWY_INLINE Integers broadcast(const Word& word) {
  return hn::Set(Tag<std::int32_t>(), std::bit_cast<std::int32_t>(word));
}

#if HWY_TARGET == HWY_SCALAR
template <typename Word>
HWY_INLINE Integers load(const Word* words) {
  return broadcast(*words);
}

HWY_INLINE Integers multiply_add(Pair /*word*/, Integers a, Integers b, Integers sum) {
  const auto x = std::bit_cast<Pair>(hn::GetLane(a));
  const auto y = std::bit_cast<Pair>(hn::GetLane(b));
  return hn::Add(sum, hn::Set(Tag<std::int32_t>(), x.even * y.even + x.odd * y.odd));
}
#else
using Halves = hn::Repartition<std::int16_t, Tag<std::int32_t>>;
using Codes = hn::Repartition<std::int8_t, Tag<std::int32_t>>;

template <typename Word>
HWY_INLINE Integers load(const Word* words) {
  return hn::BitCast(Tag<std::int32_t>(), hn::LoadU(Codes(), reinterpret_cast<const std::int8_t*>(words)));
}

HWY_INLINE Integers multiply_add(Pair /*word*/, Integers a, Integers b, Integers sum) {
  const Tag<std::int32_t> d;
  Integers second = hn::Zero(d);
  const Integers first = hn::ReorderWidenMulAccumulate(d, hn::BitCast(Halves(), a), hn::BitCast(Halves(), b),
                                                       hn::Zero(d), second);
  return hn::Add(sum, hn::RearrangeToOddPlusEven(first, second));
}
#endif

// Highway 1.0.3 has no 8-bit dot product, and no target for the first processors that had one.
#undef NNPA_DOT_PRODUCT
#if defined(__x86_64__) && HWY_TARGET <= HWY_AVX3
#define NNPA_DOT_PRODUCT "vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw)
bool can_multiply_quads() { return __builtin_cpu_supports("avx512vnni"); }
#elif defined(__x86_64__) && HWY_TARGET == HWY_AVX2
#define NNPA_DOT_PRODUCT "%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum.raw) : "x"(a.raw), "x"(b.raw)
bool can_multiply_quads() { return __builtin_cpu_supports("avxvnni"); }
#elif defined(__aarch64__) && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
#define NNPA_DOT_PRODUCT \
  ".arch armv8.2-a+dotprod\n sdot %0.4s, %1.16b, %2.16b" : "+w"(sum.raw) : "w"(a.raw), "w"(b.raw)
bool can_multiply_quads() { return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0; }
#else
bool can_multiply_quads() { return false; }
#endif

#ifdef NNPA_DOT_PRODUCT
HWY_INLINE Integers multiply_add(Quad /*word*/, Integers a, Integers b, Integers sum) {
  asm(NNPA_DOT_PRODUCT);
  return sum;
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
#pragma GCC unroll 32
    for (int i = 0; i < kRows * kVectors; ++i) tile[i] = hn::Load(d, place(i));
  } else {
#pragma GCC unroll 32
    for (int i = 0; i < kRows * kVectors; ++i) tile[i] = hn::Zero(d);
  }

  // Rolled up, this loop is short enough that its speed depends on where the linker puts it.
#pragma GCC unroll 4
  for (const Word* end = left + strip.depth; left != end; ++left, right += kPanelColumns) {
    hn::Vec<Tag<Sum>> b[kVectors];
#pragma GCC unroll 32
    for (int v = 0; v < kVectors; ++v) {
      b[v] = load(right + v * kLanes / kPanelColumns * panel_words + v * kLanes % kPanelColumns);
    }
#pragma GCC unroll 32
    for (int r = 0; r < kRows; ++r) {
      const auto a = broadcast(left[r * left_stride]);
#pragma GCC unroll 32
      for (int v = 0; v < kVectors; ++v)
        tile[r * kVectors + v] = multiply_add(Word{}, a, b[v], tile[r * kVectors + v]);
    }
  }

#pragma GCC unroll 32
  for (int i = 0; i < kRows * kVectors; ++i) hn::Store(tile[i], d, place(i));
}

/// Vectors across a tile of full height, whose sums and operands fill the registers. AVX-512 has twice as
/// many of those.
constexpr int kTileVectors = kLanes == 16 ? 4 : 2;

/// Fewer rows take more columns, so that enough independent sums are in flight to hide the adder's latency.
template <int kRows, typename Word, typename Sum>
HWY_INLINE void multiply_rows(const Strip<Word, Sum>& strip, Index row, Prefetcher& prefetcher) {
  constexpr int kWanted = kRows == 1 ? 8 : (kRows <= 3 ? 4 : kTileVectors);
  constexpr int kVectors = std::min<int>(kWanted, kStripColumns / kLanes);
  Index column = 0;
  for (; column + (kVectors - 1) * kLanes < strip.columns; column += kVectors * kLanes) {
    prefetcher.advance();
    multiply_tile<kRows, kVectors>(strip, row, column);
  }
  for (; kVectors > 2 && column + kLanes < strip.columns; column += 2 * kLanes)
    multiply_tile<kRows, 2>(strip, row, column);
  for (; column < strip.columns; column += kLanes) multiply_tile<kRows, 1>(strip, row, column);
}

template <typename Word, typename Sum>
HWY_INLINE void multiply_any_strip(const Strip<Word, Sum>& strip) {
  // With one row of tiles there is no time to hide a prefetch in.
  const Index tiles =
      divide_up(strip.rows, kTileRows) * std::max<Index>(1, strip.columns / kLanes / kTileVectors);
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

void multiply_quads([[maybe_unused]] const Strip<Quad, std::int32_t>& strip) {
#ifdef NNPA_DOT_PRODUCT
  multiply_any_strip(strip);
  if constexpr (kLeftQuadFlip != 0) {
    // The flipped bit has added 128 to each left value. A row of flipped zeros gives what that did to a
    // column.
    Quad flipped_zeros[kBlockDepth];
    std::memset(flipped_zeros, kLeftQuadFlip, sizeof flipped_zeros);
    alignas(64) std::int32_t excess[kStripColumns] = {};
    multiply_any_strip<Quad, std::int32_t>(
        {1, strip.columns, strip.depth, {flipped_zeros}, strip.panels, excess});
    const Tag<std::int32_t> d;
    for (Index column = 0; column < strip.columns; column += kLanes) {
      const Integers correction = hn::Load(d, excess + column);
      std::int32_t* sums = strip.sums + column;
      for (Index rows = strip.rows; rows > 0; --rows, sums += kStripColumns)
        hn::Store(hn::Load(d, sums) - correction, d, sums);
    }
  }
#endif
}

}  // namespace
}  // namespace nnpa::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnpa::kernels {

HWY_EXPORT(multiply_floats);
HWY_EXPORT(multiply_integers);
HWY_EXPORT(multiply_quads);
HWY_EXPORT(can_multiply_quads);

bool has_dot_product() { return HWY_DYNAMIC_DISPATCH(can_multiply_quads)(); }

void multiply_strip(const Strip<float, float>& strip) {
  strip.nonzeros != nullptr ? multiply_sparse_rows(strip) : HWY_DYNAMIC_DISPATCH(multiply_floats)(strip);
}

void multiply_strip(const Strip<Pair, std::int32_t>& strip) {
  HWY_DYNAMIC_DISPATCH(multiply_integers)(strip);
}
void multiply_strip(const Strip<Quad, std::int32_t>& strip) { HWY_DYNAMIC_DISPATCH(multiply_quads)(strip); }

}  // namespace nnpa::kernels
#endif
