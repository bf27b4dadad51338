// Moving elements by their size alone, whatever their type.
#pragma once

#include <cstring>

#include "nnpa/runtime/ops/operator.hpp"
#include "nnpa/sim/kernels/parallel.hpp"

namespace nnpa::ops {

using kernels::Index;

/// A shape seen as three dimensions: those before an axis, the axis, and those after it.
struct AroundAxis {
  AroundAxis(const Shape& shape, std::int64_t axis);
  Index outer, length, inner;
};

/// The product of the dimensions [begin, end).
Index size_between(const Shape& shape, std::int64_t begin, std::int64_t end);
/// How many items of this many elements each are worth handing to another thread.
inline Index grain_for(Index item_elements) { return 1 + 16384 / std::max<Index>(item_elements, 1); }

/// Input 0 under another shape, at no cost.
Prepared as_view(const NodeView& node, Shape shape);

/// Fills the output from input 0, which is walked in the order of `walk` with these strides from `offset`.
/// A walk that takes every element in place gives a view.
Prepared as_strided_read(const NodeView& node, Shape output, const Shape& walk, const Shape& strides,
                         Index offset = 0);

/// What it costs to move `elements` that lie together in runs of `run`.
Cost movement_cost(DType dtype, Index elements, Index run);

/// memcpy, quick for a single element, and defined for none.
inline void move_bytes(std::byte* target, const std::byte* source, Index bytes) {
  switch (bytes) {
    case 0: break;
    case 1: *target = *source; break;
    case 4: std::memcpy(target, source, 4); break;
    case 8: std::memcpy(target, source, 8); break;
    default: std::memcpy(target, source, bytes);
  }
}

/// Writes `count` copies of one element of `size` bytes.
void repeat_element(std::byte* target, const std::byte* element, Index size, Index count);

}  // namespace nnpa::ops
