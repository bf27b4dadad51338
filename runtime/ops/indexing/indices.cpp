#include "nnpa/runtime/ops/indexing/indices.hpp"

#include "nnpa/runtime/ops/support/checks.hpp"

namespace nnpa::ops {

void IndexReader::out_of_range(Index index, Index length) {
  fail("the index ", index, " is out of range for an axis of length ", length);
}

ElementAddressing::ElementAddressing(const NodeView& node)
    : shape_(node.shape(1)), strides_(dense_strides(node.shape(0))) {
  check_index_type(node, 1);
  const Shape& data = node.shape(0);
  const std::int64_t axis = normalize_axis(node.attributes().integer("axis", 0), std::ssize(data));
  bool fits = shape_.size() == data.size();
  for (std::int64_t i = 0; fits && i < std::ssize(data); ++i) fits = i == axis || shape_[i] <= data[i];
  require(fits, "indices of shape ", shape_, " do not fit data of shape ", data);
  axis_length_ = data[axis];
  axis_stride_ = std::exchange(strides_[axis], 0);
}

Index ElementAddressing::row_offset(Index row) const {
  Index offset = 0;
  for (std::size_t i = shape_.size() - 1; i-- > 0; row /= shape_[i]) offset += row % shape_[i] * strides_[i];
  return offset;
}

TupleAddressing::TupleAddressing(const NodeView& node, std::int64_t batch_dims) {
  check_index_type(node, 1);
  const Shape &data = node.shape(0), &indices = node.shape(1);
  const std::int64_t rank = std::ssize(data), last = std::ssize(indices) - 1;
  require(batch_dims >= 0 && batch_dims <= last && batch_dims + indices.back() <= rank &&
              std::equal(data.begin(), data.begin() + batch_dims, indices.begin()),
          "indices of shape ", indices, " do not fit data of shape ", data, " with ", batch_dims,
          " batch dimensions");
  const std::int64_t block_axis = batch_dims + indices.back();
  indexed_.assign(data.begin() + batch_dims, data.begin() + block_axis);
  shape_.assign(indices.begin(), indices.end() - 1);
  shape_.insert(shape_.end(), data.begin() + block_axis, data.end());
  tuples_ = size_between(indices, 0, last);
  tuples_per_batch_ = size_between(indices, batch_dims, last);
  block_ = size_between(data, block_axis, rank);
}

Index TupleAddressing::locate(const IndexReader& indices, Index tuple) const {
  Index block = tuple < tuples_per_batch_ ? 0 : tuple / tuples_per_batch_;
  Index next = tuple * std::ssize(indexed_);
  for (const Index length : indexed_) block = block * length + indices.position(next++, length);
  return block;
}

}  // namespace nnpa::ops
