// Conversion between element types.
#pragma once

#include "nnpa/runtime/graph/tensor.hpp"

namespace nnpa::ops {

/// Does what Cast does, to `count` elements of `source` from `offset` on. A half type goes only to and from
/// fp32.
void cast_elements(const Tensor& source, std::int64_t offset, std::int64_t count, DType to, void* target);

template <typename T>
void cast_elements(const Tensor& source, std::int64_t offset, std::int64_t count, T* target) {
  cast_elements(source, offset, count, dtype_of<T>(), target);
}

}  // namespace nnpa::ops
