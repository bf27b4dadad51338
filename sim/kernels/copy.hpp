// Strided copies: transposes, slices, broadcasts and concatenation.
#pragma once

#include <cstddef>
#include <span>

#include "nnpa/sim/kernels/parallel.hpp"

namespace nnpa::kernels {

/// Copies an array of any rank whose elements have 1, 2, 4 or 8 bytes. Strides count elements and may be
/// negative; a source stride of zero broadcasts. The pointers address element (0, ..., 0). Source and target
/// may not overlap. Large arrays are shared among the threads.
void strided_copy(std::span<const Index> shape, std::size_t element_bytes, const void* source,
                  std::span<const Index> source_strides, void* target, std::span<const Index> target_strides);

/// Writes column j of a `rows` x `columns` source to row j of the target, on one thread.
void transpose(const float* source, Index source_stride, Index rows, Index columns, float* target,
               Index target_stride);

}  // namespace nnpa::kernels
