// The inner loops of the Reduce operators.
#pragma once

#include "nnpa/runtime/ops/support/movement.hpp"

namespace nnpa::ops {

enum class Fold : std::uint8_t { sum, magnitudes, squares, product, max, min, log_sum_exp };

/// What is done to a fold's total.
enum class Finish : std::uint8_t { none, mean, sqrt, log };

/// Folds the middle axis of `x` into the elements [begin, end) of `y`, which has the outer and inner axes.
using FoldLoop = void (*)(const void* x, const AroundAxis& shape, Finish finish, void* y, Index begin,
                          Index end);

/// Floats are summed in double precision, in an order that depends on the shape alone. Integers wrap.
FoldLoop fold_loop(Fold fold, DType dtype);

}  // namespace nnpa::ops
