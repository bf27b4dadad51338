// Shares an element-wise loop among the threads when it is long enough to pay.
#pragma once

#include "nnpa/sim/kernels/parallel.hpp"

namespace nnpa::kernels {

/// Elements that are worth a thread: of arithmetic, and of elementary functions.
inline constexpr Index kCheapElements = 1 << 15;
inline constexpr Index kCostlyElements = 1 << 12;

/// Calls `loop(first, size)`. A short array goes straight to the loop: callers pass many of them.
template <typename Loop>
void share_elements(Index count, Index grain, const Loop& loop) {
  if (count < 2 * grain) {
    if (count > 0) loop(0, count);
    return;
  }
  parallel_for(count, grain, [&](Index begin, Index end) { loop(begin, end - begin); });
}

}  // namespace nnpa::kernels
