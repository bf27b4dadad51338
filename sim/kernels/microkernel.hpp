// The inner loops of the blocked product.
#pragma once

#include "nnpa/sim/kernels/product.hpp"

namespace nnpa::kernels {

/// Rows of the largest register tile.
inline constexpr Index kTileRows = 6;

}  // namespace nnpa::kernels
