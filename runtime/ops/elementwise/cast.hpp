// Conversion between element types.
#pragma once

#include "nnpa/runtime/ops/support/movement.hpp"

namespace nnpa::ops {

/// Does what Cast does, to `count` elements of `source` from `offset` on, on this thread. Neither type is a
/// half type.
void cast_elements(const Tensor& source, Index offset, Index count, DType to, void* target);

template <typename T>
void cast_elements(const Tensor& source, Index offset, Index count, T* target) {
  cast_elements(source, offset, count, dtype_of<T>(), target);
}

}  // namespace nnpa::ops
