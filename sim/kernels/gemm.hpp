// Matrix products in fp32 and in 8-bit integers, on all the threads. Sums run in ascending k, so the bits do
// not depend on the thread count. Any size may be zero.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "nnpa/sim/kernels/product.hpp"
#include "nnpa/sim/kernels/vector_math.hpp"

namespace nnpa::kernels {

/// Element (batch, row, column) lies at batch * batch_stride + row * row_stride + column * column_stride.
/// Swap the row and column strides to transpose; a stride of zero broadcasts.
template <typename T>
struct Matrix {
  T* data = nullptr;
  Index row_stride = 0, column_stride = 1, batch_stride = 0;
};

/// A constant k x n right operand, copied into the order in which gemm reads it. Copies share the storage.
class PackedMatrix {
 public:
  PackedMatrix() = default;
  PackedMatrix(Matrix<const float> b, Index k, Index n);

  Panels<float> panels(const Patch& patch) const;
  Bytes bytes_of(const Patch& patch) const;
  std::size_t bytes() const { return bytes_; }

 private:
  std::shared_ptr<float> data_;
  Index columns_ = 0;
  std::size_t bytes_ = 0;
  bool is_finite_ = false;
};

/// c = clamp(alpha * a b + beta * bias), with a m x k, b k x n, and bias and c m x n.
struct Gemm {
  Index m = 0, n = 0, k = 0, batches = 1;
  Matrix<const float> a, b;
  /// If set, it stands for b in every batch.
  const PackedMatrix* packed_b = nullptr;
  /// Its column stride must be 1. It may not overlap a or b.
  Matrix<float> c;
  /// Optional. `{values}` is one value a column, `{values, 1, 0}` one a row. It may be c itself.
  Matrix<const float> bias;
  float alpha = 1, beta = 1;
  Clamp clamp;
};

void gemm(const Gemm& problem);

/// An 8-bit operand, less its zero points.
struct IntegerOperand {
  /// The bytes are std::uint8_t if `is_unsigned`.
  Matrix<const std::int8_t> values;
  bool is_unsigned = false;
  /// Optional, and of the operand's own type. `{zero, 0, 0}` is one for all, `{zeros, 1, 0}` one a row of
  /// the left operand, and `{zeros}` one a column of the right.
  Matrix<const std::int8_t> zero_points;
};

/// c = a b, exactly: nothing saturates, and sums wrap at 32 bits.
struct IntegerGemm {
  Index m = 0, n = 0, k = 0, batches = 1;
  IntegerOperand a, b;
  /// Its column stride must be 1.
  Matrix<std::int32_t> c;
};

void gemm(const IntegerGemm& problem);

}  // namespace nnpa::kernels
