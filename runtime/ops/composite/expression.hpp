// Shorthand for the steps that many expansions take.
#pragma once

#include <cstdint>
#include <string_view>

#include "nnpa/runtime/ops/nn/operands.hpp"

namespace nnpa::ops {

/// A binary operator whose right operand is a number of the left one's type.
ValueId with_scalar(Builder& builder, std::string_view op, ValueId value, double number);

/// `value` where `condition` is false, and `number` where it is true.
ValueId replace_where(Builder& builder, ValueId condition, double number, ValueId value);

/// One of the Reduce operators. No axes means no reduction.
ValueId reduce_axes(Builder& builder, std::string_view op, ValueId value, const Ints& axes, bool keep = true);

/// Leaves out absent values.
ValueId concatenate(Builder& builder, ValueIds values, std::int64_t axis);

/// The sum of those that are present.
ValueId add_present(Builder& builder, ValueId a, ValueId b);

/// 0 to count - 1, as int64.
ValueId counting(Builder& builder, std::int64_t count);

/// begin to end - 1.
Ints axis_range(std::int64_t begin, std::int64_t end);

/// Fails unless the value has that many axes.
Shape shape_of_rank(const Builder& builder, ValueId value, std::int64_t rank, std::string_view name);

}  // namespace nnpa::ops
