// A value that a session keeps from one run to the next, such as half of a layer's KV cache.
#pragma once

#include <cstdint>

#include "nnpa/runtime/graph/tensor.hpp"

namespace nnpa::ops {

/// A run either replaces it, or appends to it. One that is appended to is a stack of matrices with a row for
/// each token, and keeps spare rows after each matrix. New rows count only once the run has succeeded.
class State {
 public:
  explicit operator bool() const { return static_cast<bool>(storage_); }
  const TensorType& type() const { return type_; }
  /// Later changes do not show in it. Nothing is copied until its elements are read.
  Tensor value() const { return first_rows(rows()); }
  /// `value` is shared, and never written to.
  void assign(Tensor value);

  /// The rows of one matrix, without the new ones.
  std::int64_t rows() const { return type_.rank() < 2 ? 0 : type_.dim(type_.rank() - 2); }
  std::int64_t new_rows() const { return new_rows_; }
  /// The rows of a matrix lie one after another, with the new ones at their end.
  const float* matrix(std::int64_t index) const;
  /// It changes when rows that may have been read are replaced, so that copies of them can be dropped.
  std::uint64_t revision() const { return revision_; }

  /// A run announces its new rows in every mode, and writes them if it computes values.
  void announce_rows(std::int64_t count) { new_rows_ = count; }
  void write_rows(const Tensor& rows);
  /// The value, with the new rows.
  Tensor grown() const { return first_rows(rows() + new_rows_); }
  /// Ends a run, whose output for this state is `result`.
  void commit(Tensor result);

 private:
  std::int64_t capacity() const { return storage_.type().dim(type_.rank() - 2); }
  Tensor first_rows(std::int64_t count) const;

  TensorType type_;
  Tensor storage_;
  std::int64_t new_rows_ = 0;
  bool has_written_ = false;
  std::uint64_t revision_ = 0;
};

}  // namespace nnpa::ops
