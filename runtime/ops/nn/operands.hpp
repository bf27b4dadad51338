// Checks and conversions that the neural-network operators share.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string_view>

#include "nnpa/runtime/ops/operator.hpp"
#include "nnpa/runtime/ops/support/movement.hpp"
#include "nnpa/runtime/ops/support/numeric.hpp"
#include "nnpa/sim/kernels/vector_math.hpp"

namespace nnpa::ops {

using kernels::Index;

/// The element type of input 0, which those of `others` that are present must share.
DType shared_dtype(const NodeView& node, std::initializer_list<std::size_t> others = {});
/// As shared_dtype, and it must be fp32 or fp64.
DType shared_float_dtype(const NodeView& node, std::initializer_list<std::size_t> others = {});

/// Fails if the input is present with another shape.
void require_shape(const NodeView& node, std::size_t input, std::string_view name, const Shape& shape);

/// The product of the dimensions in [begin, end).
Index axes_size(const Shape& shape, std::int64_t begin, std::int64_t end);

/// The attributes "clamp_min" and "clamp_max", which a fused ReLU or Clip leaves.
kernels::Clamp fused_clamp(const Attributes& attributes);

template <typename T>
T clamped(T value, kernels::Clamp limits) {
  if (value < limits.low) value = static_cast<T>(limits.low);
  return value > limits.high ? static_cast<T>(limits.high) : value;
}

/// Calls `make(T{})` for fp32 or fp64, and returns the kernel that it makes.
template <typename Make>
Kernel float_kernel(DType dtype, const Make& make) {
  return dispatch_float(dtype, [&](auto zero) -> Kernel { return make(zero); });
}

/// A constant of one value throughout.
ValueId filled(Builder& builder, double value, const TensorType& type);

}  // namespace nnpa::ops
