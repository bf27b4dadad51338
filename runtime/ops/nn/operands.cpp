#include "nnpa/runtime/ops/nn/operands.hpp"

namespace nnpa::ops {

DType shared_dtype(const NodeView& node, std::initializer_list<std::size_t> others) {
  const DType dtype = node.dtype(0);
  for (const std::size_t input : others) {
    if (node.has(input) && node.dtype(input) != dtype)
      fail("input ", input, " is ", dtype_name(node.dtype(input)), ", but input 0 is ", dtype_name(dtype));
  }
  return dtype;
}

DType shared_float_dtype(const NodeView& node, std::initializer_list<std::size_t> others) {
  require(is_float(node.dtype(0)), "input 0 is ", dtype_name(node.dtype(0)), ", not a floating-point type");
  return shared_dtype(node, others);
}

void require_shape(const NodeView& node, std::size_t input, std::string_view name, const Shape& shape) {
  if (node.has(input) && node.shape(input) != shape)
    fail(name, " has the shape ", node.shape(input), ", but needs ", shape);
}

Index axes_size(const Shape& shape, std::int64_t begin, std::int64_t end) {
  return element_count(std::span(shape).subspan(begin, end - begin));
}

kernels::Clamp fused_clamp(const Attributes& attributes) {
  const kernels::Clamp open;
  return {attributes.real("clamp_min", open.low), attributes.real("clamp_max", open.high)};
}

ValueId filled(Builder& builder, double value, const TensorType& type) {
  return builder.op("Expand", {builder.scalar(value, type.dtype), builder.ints(type.shape)});
}

}  // namespace nnpa::ops
