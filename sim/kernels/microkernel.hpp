// The inner loops of the blocked product.
#pragma once

#include <cstdint>

#include "nnpa/sim/kernels/product.hpp"

namespace nnpa::kernels {

/// Rows of the largest register tile.
inline constexpr Index kTileRows = 6;

template <typename Word, typename Sum>
struct Strip {
  Index rows = 0, columns = 0, depth = 0;
  Rows<Word> left;
  const Word* panels = nullptr;
  /// Aligned to 64 bytes, with rows kStripColumns apart. Columns up to the end of a panel may be written.
  Sum* sums = nullptr;
  /// Whether to continue from the sums rather than from zero.
  bool resume = false;
  Bytes prefetch;
};

void multiply_strip(const Strip<float, float>& strip);
void multiply_strip(const Strip<Pair, std::int32_t>& strip);

/// y[i] = bias + the sum over taps t of weights[t] * x[offsets[t] + i]. Both x and y need kWeightedSumSlack
/// elements of room past `count`.
inline constexpr Index kWeightedSumSlack = 64;
void weighted_sum(const float* x, const Index* offsets, const float* weights, Index taps, float bias,
                  float* y, Index count);

}  // namespace nnpa::kernels
