// The inner loops of the blocked product.
#pragma once

#include "nnpa/sim/kernels/product.hpp"

namespace nnpa::kernels {

/// Rows of the largest register tile.
inline constexpr Index kTileRows = 6;

/// y[i] = bias + the sum over taps t of weights[t] * x[offsets[t] + i]. Both x and y need kWeightedSumSlack
/// elements of room past `count`.
inline constexpr Index kWeightedSumSlack = 64;
void weighted_sum(const float* x, const Index* offsets, const float* weights, Index taps, float bias,
                  float* y, Index count);

}  // namespace nnpa::kernels
