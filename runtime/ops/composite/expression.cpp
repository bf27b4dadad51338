#include "nnpa/runtime/ops/composite/expression.hpp"

#include <numeric>

namespace nnpa::ops {

ValueId with_scalar(Builder& builder, std::string_view op, ValueId value, double number) {
  return builder.op(op, {value, builder.scalar(number, builder.type(value).dtype)});
}

ValueId replace_where(Builder& builder, ValueId condition, double number, ValueId value) {
  return builder.op("Where", {condition, builder.scalar(number, builder.type(value).dtype), value});
}

ValueId reduce_axes(Builder& builder, std::string_view op, ValueId value, const Ints& axes, bool keep) {
  return axes.empty() ? value
                      : builder.op(op, {value, builder.ints(axes)}, {{"keepdims", std::int64_t{keep}}});
}

ValueId concatenate(Builder& builder, ValueIds values, std::int64_t axis) {
  std::erase(values, kAbsent);
  return values.size() == 1 ? values[0] : builder.op("Concat", values, {{"axis", axis}});
}

ValueId add_present(Builder& builder, ValueId a, ValueId b) {
  if (a == kAbsent) return b;
  return b == kAbsent ? a : builder.op("Add", {a, b});
}

ValueId counting(Builder& builder, std::int64_t count) {
  const auto number = [&](std::int64_t value) { return builder.constant(Tensor::scalar(value)); };
  return builder.op("Range", {number(0), number(count), number(1)});
}

Ints axis_range(std::int64_t begin, std::int64_t end) {
  Ints axes(std::max<std::int64_t>(0, end - begin));
  std::iota(axes.begin(), axes.end(), begin);
  return axes;
}

Shape shape_of_rank(const Builder& builder, ValueId value, std::int64_t rank, std::string_view name) {
  require(value != kAbsent, name, " is missing");
  Shape shape = builder.type(value).shape;
  require(std::ssize(shape) == rank, name, " needs ", rank, " axes, but is ", shape);
  return shape;
}

}  // namespace nnpa::ops
