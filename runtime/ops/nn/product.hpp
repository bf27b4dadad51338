// Matrix products: numpy's shape rule, and what the operators that multiply have in common.
#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "nnpa/runtime/ops/nn/operands.hpp"
#include "nnpa/sim/kernels/gemm.hpp"

namespace nnpa::ops {

/// Consecutive output matrices whose operands lie at even steps. All counts are in matrices.
struct BatchRun {
  Index first, count, a_first, a_step, b_first, b_step;
};

/// A batch of m x k by k x n products.
struct ProductShape {
  /// The transposes are of the last two axes. Fails if the operands do not agree.
  ProductShape(const Shape& a, const Shape& b, bool transpose_a = false, bool transpose_b = false);

  Index m = 1, n = 1, k = 1;
  /// The axes before the matrices: each operand's own, and the two broadcast.
  Shape a_batch, b_batch, batch;
  Shape output;

  Index multiply_adds() const;
  void for_each_run(kernels::FunctionRef<void(const BatchRun&)> visit) const;

 private:
  Shape a_strides_, b_strides_;
  /// The trailing batch axes, from `outer_axes_` on, make one run.
  std::size_t outer_axes_ = 0;
  BatchRun run_{0, 1, 0, 0, 0, 0};
};

/// A k x n fp32 matrix inside one of a node's inputs, packed on first use if that input is a constant.
class RightMatrix {
 public:
  /// It starts at element `offset`, and is stored n x k if `transposed`.
  RightMatrix(const NodeView& node, std::size_t input, Index offset, Index k, Index n, bool transposed);

  /// A product with this as its right operand, and with k and n set.
  kernels::Gemm product(const KernelArgs& args) const;

 private:
  std::size_t input_;
  Index offset_, k_, n_;
  bool transposed_;
  Weights<kernels::PackedMatrix> packed_;
};

/// A dense rows x columns matrix, or a batch of them, which is stored columns x rows if `transposed`.
template <typename T>
kernels::Matrix<T> dense_matrix(T* data, Index rows, Index columns, bool transposed = false, Index step = 0) {
  return {data, transposed ? 1 : columns, transposed ? rows : 1, step * rows * columns};
}

/// c = a b, with c dense, in any arithmetic type. Integers wrap.
template <typename T>
void multiply(Index m, Index n, Index k, kernels::Matrix<const T> a, kernels::Matrix<const T> b, T* c) {
  if constexpr (std::is_same_v<T, float>) {
    kernels::gemm(kernels::Gemm{.m = m, .n = n, .k = k, .a = a, .b = b, .c = {c, n}});
  } else {
    static_assert(std::is_floating_point_v<T> || std::is_unsigned_v<T>);
    kernels::parallel_for(m, grain_for(n * k), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        T* row = c + i * n;
        std::fill_n(row, n, T{});
        for (Index p = 0; p < k; ++p) {
          const T factor = a.data[i * a.row_stride + p * a.column_stride];
          const T* from = b.data + p * b.row_stride;
          for (Index j = 0; j < n; ++j) row[j] += factor * from[j * b.column_stride];
        }
      }
    });
  }
}

/// Only fp32 has a tuned kernel: other types pay for each multiply-add again.
std::vector<Cost> product_cost(DType dtype, Index multiply_adds);

}  // namespace nnpa::ops
