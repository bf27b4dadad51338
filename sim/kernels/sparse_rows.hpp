// A strip of a product that leaves out the zeros of its left operand. After a ReLU, half the values or more
// are zero.
#pragma once

#include "nnpa/sim/kernels/product.hpp"

namespace nnpa::kernels {

/// Each nonzero takes a whole row of the strip, so the strip must have all its panels.
inline bool suits_sparse_rows(const Strip<float, float>& strip) {
  return strip.columns > kStripColumns - kPanelColumns && strip.depth > 0;
}

/// Returns whether the left operand has enough zeros to be worth leaving out. If so, it has filled `masks`.
bool mark_nonzeros(const Strip<float, float>& strip, NonzeroMasks* masks);

/// As multiply_strip, for one that has `nonzeros`.
void multiply_sparse_rows(const Strip<float, float>& strip);

}  // namespace nnpa::kernels
