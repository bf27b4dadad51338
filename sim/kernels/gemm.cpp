// Strided fp32 matrices as operands of the blocked product.
#include "nnpa/sim/kernels/gemm.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "nnpa/sim/kernels/copy.hpp"
#include "nnpa/sim/kernels/packing.hpp"
#include "nnpa/sim/kernels/product.hpp"

namespace nnpa::kernels {
namespace {

/// Copies a block of a matrix to rows `stride` apart.
void copy_block(const Matrix<const float>& matrix, Index batch, Range rows, Range columns, float* target,
                Index stride) {
  const float* source = element(matrix, batch, rows.begin, columns.begin);
  if (matrix.row_stride == 1 && matrix.column_stride != 1) {
    transpose(source, matrix.column_stride, columns.size, rows.size, target, stride);
    return;
  }
  for (Index row = 0; row < rows.size; ++row) {
    if (matrix.column_stride == 1) {
      std::copy_n(source + row * matrix.row_stride, columns.size, target + row * stride);
      continue;
    }
    for (Index column = 0; column < columns.size; ++column) {
      target[row * stride + column] = source[row * matrix.row_stride + column * matrix.column_stride];
    }
  }
}

Index padded_columns(Index n) { return divide_up(n, kPanelColumns) * kPanelColumns; }

/// A packed matrix is its blocks of depth one after another, each a row of panels.
Index packed_offset(Index n, Range depth, Index column) {
  return depth.begin * padded_columns(n) + column * depth.size;
}

class FloatGemm final : public FloatProduct {
 public:
  explicit FloatGemm(const Gemm& problem) : problem_(problem) {
    batches = problem.batches;
    m = problem.m;
    n = problem.n;
    k = problem.k;
  }

  Rows<float> left(const Patch& patch, float* buffer) const override {
    const Matrix<const float>& a = problem_.a;
    if (k == 0) return {buffer, kLeftStride};
    // Rows that several strips will read are worth copying: in place, they may share a few cache sets.
    if (a.column_stride == 1 && (n <= kStripColumns || a.row_stride <= kLeftStride)) {
      return {element(a, patch.batch, patch.rows.begin, patch.depth.begin), a.row_stride};
    }
    copy_block(a, patch.batch, patch.rows, patch.depth, buffer, kLeftStride);
    return {buffer, kLeftStride};
  }

  Panels<float> right(const Patch& patch, float* buffer) const override {
    if (problem_.packed_b != nullptr) return problem_.packed_b->panels(patch);
    if (k > 0) pack_panels(problem_.b, patch.batch, patch.depth, patch.columns, buffer);
    return {buffer};
  }

  Bytes prefetch(const Patch& patch) const override {
    return problem_.packed_b != nullptr ? problem_.packed_b->bytes_of(patch) : Bytes{};
  }

  void finish(const Patch& patch, float* sums) const override {
    const float alpha = problem_.alpha;
    const float beta = problem_.beta;
    const Clamp limits = problem_.clamp;
    const Index width = patch.columns.size;
    const Index bias_stride = problem_.bias.column_stride;
    for (Index row = patch.rows.begin; row < patch.rows.end(); ++row, sums += kStripColumns) {
      float* c = element(problem_.c, patch.batch, row, patch.columns.begin);
      if (problem_.bias.data == nullptr) {
        for (Index i = 0; i < width; ++i) c[i] = clamped(alpha * sums[i], limits);
        continue;
      }
      const float* bias = element(problem_.bias, patch.batch, row, patch.columns.begin);
      for (Index i = 0; i < width; ++i)
        c[i] = clamped(alpha * sums[i] + beta * bias[i * bias_stride], limits);
    }
  }

 private:
  const Gemm& problem_;
};

}  // namespace

void pack_panels(const Matrix<const float>& b, Index batch, Range depth, Range columns, float* panels) {
  const Index panel_words = depth.size * kPanelColumns;
  const Index dense_panels = b.column_stride == 1 ? columns.size / kPanelColumns : 0;
  for (Index row = 0; row < depth.size; ++row) {
    for (Index panel = 0; panel < dense_panels; ++panel) {
      const float* source = element(b, batch, depth.begin + row, columns.begin) + panel * kPanelColumns;
      // Rows lie too far apart for the processor to see that the next strip is wanted.
      __builtin_prefetch(source + kStripColumns, 0, 2);
      std::memcpy(panels + panel * panel_words + row * kPanelColumns, source, kPanelColumns * sizeof(float));
    }
  }
  for (Index column = dense_panels * kPanelColumns; column < columns.size; column += kPanelColumns) {
    float* panel = panels + column * depth.size;
    const Index width = std::min(kPanelColumns, columns.size - column);
    // Stale subnormals in the spare columns would slow some processors down.
    if (width < kPanelColumns) std::fill_n(panel, panel_words, 0.0F);
    copy_block(b, batch, depth, {columns.begin + column, width}, panel, kPanelColumns);
  }
}

PackedMatrix::PackedMatrix(Matrix<const float> b, Index k, Index n)
    : columns_(n), bytes_(static_cast<std::size_t>(k * padded_columns(n)) * sizeof(float)) {
  data_ = allocate_packed(bytes_);
  parallel_for(divide_up(k, kBlockDepth), 1, [&](Index begin, Index end) {
    for (Index row = begin * kBlockDepth; row < std::min(k, end * kBlockDepth); row += kBlockDepth) {
      const Range depth{row, std::min(kBlockDepth, k - row)};
      for (Index column = 0; column < n; column += kStripColumns) {
        pack_panels(b, 0, depth, {column, std::min(kStripColumns, n - column)},
                    data_.get() + packed_offset(n, depth, column));
      }
    }
  });
  // A sum in double precision cannot overflow, so it is finite if all its terms are.
  is_finite_ = std::isfinite(sums(data_.get(), k * padded_columns(n)).values);
}

Panels<float> PackedMatrix::panels(const Patch& patch) const {
  return {data_.get() + packed_offset(columns_, patch.depth, patch.columns.begin), is_finite_};
}

Bytes PackedMatrix::bytes_of(const Patch& patch) const {
  return {panels(patch).data, patch.depth.size * padded_columns(patch.columns.size) * Index{sizeof(float)}};
}

void gemm(const Gemm& problem) { multiply(FloatGemm(problem)); }

}  // namespace nnpa::kernels
