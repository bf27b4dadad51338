// Reading index tensors, and the addressing that each gather shares with its scatter.
#pragma once

#include "nnpa/runtime/ops/support/movement.hpp"

namespace nnpa::ops {

/// The elements of an int32 or int64 tensor.
class IndexReader {
 public:
  explicit IndexReader(const Tensor& indices)
      : data_(indices.bytes()), wide_(indices.dtype() == DType::int64) {}

  Index operator[](Index i) const {
    return wide_ ? static_cast<const std::int64_t*>(data_)[i] : static_cast<const std::int32_t*>(data_)[i];
  }
  /// Element i as a position on an axis. A negative one counts from the end; one out of range fails.
  Index position(Index i, Index length) const {
    const Index index = (*this)[i];
    if (index < -length || index >= length) out_of_range(index, length);
    return index < 0 ? index + length : index;
  }

 private:
  [[noreturn]] static void out_of_range(Index index, Index length);

  const void* data_;
  bool wide_;
};

/// Where each element of input 1 points in input 0, for GatherElements and ScatterElements.
class ElementAddressing {
 public:
  explicit ElementAddressing(const NodeView& node);

  Index width() const { return shape_.back(); }

  /// Calls visit(position among the indices, position in the data) for the rows [begin, end) of the indices.
  template <typename Visit>
  void for_rows(const IndexReader indices, Index begin, Index end, Visit visit) const {
    const Index columns = width(), step = strides_.back(), length = axis_length_, stride = axis_stride_;
    for (Index row = begin; row < end; ++row) {
      const Index base = row_offset(row), first = row * columns;
      for (Index i = 0; i < columns; ++i)
        visit(first + i, base + i * step + indices.position(first + i, length) * stride);
    }
  }

 private:
  Index row_offset(Index row) const;

  /// The indices' shape, and the data's strides with zero for the indexed axis.
  Shape shape_, strides_;
  Index axis_length_, axis_stride_;
};

/// Which block of input 0 each tuple of input 1 points at, for GatherND and ScatterND.
class TupleAddressing {
 public:
  TupleAddressing(const NodeView& node, std::int64_t batch_dims);

  /// That of all the blocks together.
  const Shape& shape() const { return shape_; }
  Index tuples() const { return tuples_; }
  /// In elements.
  Index block() const { return block_; }
  /// In blocks.
  Index locate(const IndexReader& indices, Index tuple) const;

 private:
  Shape shape_, indexed_;
  Index tuples_, tuples_per_batch_, block_;
};

}  // namespace nnpa::ops
