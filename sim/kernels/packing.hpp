// What the host's matmuls and convolution share: the packing of operands, and the finishing of a row.
#pragma once

#include <cstddef>
#include <memory>
#include <new>

#include "nnpa/sim/kernels/gemm.hpp"
#include "nnpa/sim/kernels/product.hpp"

namespace nnpa::kernels {

template <typename T>
T* element(const Matrix<T>& matrix, Index batch, Index row, Index column) {
  return matrix.data + batch * matrix.batch_stride + row * matrix.row_stride + column * matrix.column_stride;
}

/// Uninitialised, and aligned to a cache line.
inline std::shared_ptr<float> allocate_packed(std::size_t bytes) {
  static constexpr std::align_val_t kAlignment{64};
  return {static_cast<float*>(::operator new(bytes, kAlignment)),
          [](float* data) { ::operator delete(data, kAlignment); }};
}

/// Copies a block of a right operand into panels.
void pack_panels(const Matrix<const float>& b, Index batch, Range depth, Range columns, float* panels);

/// Written so that NaN passes through, and so that it maps to vector minimum and maximum instructions.
inline float clamped(float value, Clamp limits) {
  value = limits.low > value ? limits.low : value;
  return limits.high < value ? limits.high : value;
}

}  // namespace nnpa::kernels
