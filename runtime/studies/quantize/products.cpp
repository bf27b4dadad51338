#include "nnpa/runtime/studies/quantize/products.hpp"

#include <cmath>

namespace nnpa::quantizer {

std::optional<Product> as_product(const GraphIndex& index, const Node& node) {
  const bool convolves = is_op(node, "Conv"), is_gemm = is_op(node, "Gemm");
  if (!(convolves || is_gemm || is_op(node, "MatMul")) || node.inputs.size() < 2 ||
      index.constant(node.inputs[0]))
    return std::nullopt;
  const Tensor weights = index.constant(node.inputs[1]);
  if (weights.dtype() != DType::float32 || weights.size() == 0 ||
      (convolves ? weights.rank() < 3 : weights.rank() != 2))
    return std::nullopt;

  Product product{&node, weights, index.declared_type(node.inputs[1])};
  product.output_axis = convolves || (is_gemm && node.attributes.flag("transB")) ? 0 : 1;
  product.outputs = weights.shape()[product.output_axis];
  product.inputs = weights.shape()[1 - product.output_axis];
  product.taps = weights.size() / product.outputs / product.inputs;
  product.after_input_channels = product.after_output_channels = weights.rank() - 2;
  if (is_gemm && node.attributes.flag("transA")) product.after_input_channels = 1;
  return product;
}

bool has_finite_weights(const Product& product) {
  const Tensor weights = product.weights.snapshot();
  return std::ranges::all_of(weights.values<float>(), [](float weight) { return std::isfinite(weight); });
}

Tensor by_channel(const Floats& numbers, std::int64_t axes_after) {
  Shape shape(1 + axes_after, 1);
  shape[0] = std::ssize(numbers);
  return Tensor::of<float>(shape, numbers);
}

}  // namespace nnpa::quantizer
