// Finds and multiplies the nonzeros of rows, compiled for each instruction set.
#include "nnpa/sim/kernels/sparse_rows.hpp"

#include <algorithm>
#include <bit>

#include "nnpa/sim/kernels/prefetcher.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sparse_rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "nnpa/sim/kernels/elementary-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nnpa::kernels::HWY_NAMESPACE {
namespace {

/// This many independent sums hide the adder's latency. Where one row has fewer, two rows go together.
constexpr int kSumsInFlight = 8;
constexpr int kRowVectors = std::min<int>(kSumsInFlight, kStripColumns / kLanes);
/// A register tile reuses each load and a sparse row does not, so denser rows than this are slower here.
constexpr double kMostDensity = kLanes == 8 ? 0.75 : 0.6;

HWY_INLINE std::uint64_t nonzeros_of(const float* values, Index count) {
  std::uint64_t zeros = 0;
  Index k = 0;
#pragma GCC unroll 8
  for (; k + kLanes <= count; k += kLanes) {
    std::uint8_t bits[8] = {};
    hn::StoreMaskBits(FloatTag(), hn::Eq(hn::LoadU(FloatTag(), values + k), splat(0)), bits);
    zeros |= (bits[0] | (kLanes > 8 ? std::uint64_t{bits[1]} << 8 : 0)) << k;
  }
  for (; k < count; ++k) zeros |= std::uint64_t{values[k] == 0} << k;
  return ~zeros & ~std::uint64_t{0} >> (kMaskDepth - count);
}

bool mark_rows(const Strip<float, float>& strip, NonzeroMasks* masks) {
  constexpr Index kSampledRows = 4;
  Index nonzeros = 0;
  for (Index row = 0; row < strip.rows; ++row) {
    // Most operands have no zeros at all, and a few rows show that.
    if (row == kSampledRows && nonzeros >= kSampledRows * (strip.depth - 1)) return false;
    const float* values = strip.left.data + row * strip.left.stride;
    for (Index k = 0; k < strip.depth; k += kMaskDepth) {
      const std::uint64_t mask = k + kMaskDepth <= strip.depth ? nonzeros_of(values + k, kMaskDepth)
                                                               : nonzeros_of(values + k, strip.depth - k);
      masks[row][k / kMaskDepth] = mask;
      nonzeros += static_cast<Index>(hwy::PopCount(mask));
    }
  }
  return static_cast<double>(nonzeros) <= kMostDensity * static_cast<double>(strip.rows * strip.depth);
}

/// The sums of some columns of one row, held in registers over one mask's depth.
class RowSums {
 public:
  HWY_INLINE RowSums(const Strip<float, float>& strip, Index row, Index column, Index first)
      : left_(strip.left.data + row * strip.left.stride + first),
        sums_(strip.sums + row * kStripColumns + column),
        mask_(strip.nonzeros[row][first / kMaskDepth]) {
    const bool resume = strip.resume || first > 0;
#pragma GCC unroll 8
    for (int v = 0; v < kRowVectors; ++v)
      tile_[v] = resume ? hn::Load(FloatTag(), sums_ + v * kLanes) : splat(0);
  }

  HWY_INLINE bool has_more() const { return mask_ != 0; }

  HWY_INLINE void add_next(const float* panels, Index panel_words) {
    const auto k = static_cast<Index>(hwy::Num0BitsBelowLS1Bit_Nonzero64(mask_));
    mask_ &= mask_ - 1;
    const Floats a = splat(left_[k]);
#pragma GCC unroll 8
    for (int v = 0; v < kRowVectors; ++v) {
      const float* panel = panels + v * kLanes / kPanelColumns * panel_words + v * kLanes % kPanelColumns;
      tile_[v] = hn::MulAdd(a, hn::LoadU(FloatTag(), panel + k * kPanelColumns), tile_[v]);
    }
  }

  HWY_INLINE void finish(const float* panels, Index panel_words) {
    while (has_more()) add_next(panels, panel_words);
#pragma GCC unroll 8
    for (int v = 0; v < kRowVectors; ++v) hn::Store(tile_[v], FloatTag(), sums_ + v * kLanes);
  }

 private:
  const float* left_;
  float* sums_;
  std::uint64_t mask_;
  Floats tile_[kRowVectors];
};

// One mask's depth of the panels fits the first-level cache, and stays there while all the rows pass.
void multiply_marked_rows(const Strip<float, float>& given) {
  const Strip<float, float> strip = given;  // Stores of vectors could alias the original.
  const Index panel_words = strip.depth * kPanelColumns;
  Prefetcher prefetcher(strip.prefetch,
                        divide_up(strip.depth, kMaskDepth) * strip.rows * kRowVectors / kSumsInFlight);
  for (Index first = 0; first < strip.depth; first += kMaskDepth) {
    for (Index column = 0; column < kStripColumns; column += kRowVectors * kLanes) {
      const float* panels = strip.panels + column / kPanelColumns * panel_words + first * kPanelColumns +
                            column % kPanelColumns;
      Index row = 0;
      for (; kRowVectors < kSumsInFlight && row + 2 <= strip.rows; row += 2) {
        prefetcher.advance();
        RowSums upper(strip, row, column, first), lower(strip, row + 1, column, first);
        while (upper.has_more() && lower.has_more()) {
          upper.add_next(panels, panel_words);
          lower.add_next(panels, panel_words);
        }
        upper.finish(panels, panel_words);
        lower.finish(panels, panel_words);
      }
      for (; row < strip.rows; ++row) {
        prefetcher.advance();
        RowSums(strip, row, column, first).finish(panels, panel_words);
      }
    }
  }
}

}  // namespace
}  // namespace nnpa::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnpa::kernels {

HWY_EXPORT(mark_rows);
HWY_EXPORT(multiply_marked_rows);

bool mark_nonzeros(const Strip<float, float>& strip, NonzeroMasks* masks) {
  return HWY_DYNAMIC_DISPATCH(mark_rows)(strip, masks);
}

void multiply_sparse_rows(const Strip<float, float>& strip) {
  HWY_DYNAMIC_DISPATCH(multiply_marked_rows)(strip);
}

}  // namespace nnpa::kernels
#endif
