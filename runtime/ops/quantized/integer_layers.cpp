// The quantized products of ONNX and ONNX Runtime: other spellings of the runtime's own two.
#include "nnpa/runtime/ops/composite/expression.hpp"
#include "nnpa/runtime/ops/quantized/codes.hpp"
#include "nnpa/runtime/ops/quantized/quantized_product.hpp"

namespace nnpa::ops {
namespace {

/// QGemm's inputs are a product's, and then these two.
constexpr std::size_t kOutputScale = kQuantizedInputs, kOutputZero = kOutputScale + 1;

/// `operands` are in QGemm's order. The result is quantized if they have an output scale.
ValueIds emit_product(Builder& builder, std::string_view product, const ValueIds& operands,
                      const Attributes& attributes) {
  require(is_8_bit(builder.type(operands[kOperandA]).dtype), "input 0 must be int8 or uint8");
  const ValueId y = builder.op(product, {operands.begin(), operands.begin() + kQuantizedInputs}, attributes);
  const ValueId scale = operands[kOutputScale];
  if (scale == kAbsent) return {y};
  if (builder.type(scale).size() != 1) unsupported("the output must have one scale");
  return {builder.op("QuantizeLinear", {y, scale, operands[kOutputZero]})};
}

/// `roles` has, for each of the operator's inputs, its place among QGemm's.
void add_spelling(Registry& registry, const std::string& name, std::string_view product,
                  std::size_t min_inputs, const std::vector<std::size_t>& roles) {
  const auto expand = [=](const NodeView& node, const ValueIds& inputs, Builder& builder) {
    ValueIds operands(kOutputZero + 1, kAbsent);
    for (std::size_t i = 0; i < roles.size(); ++i) operands[roles[i]] = inputs[i];
    return emit_product(builder, product, operands, node.attributes());
  };
  registry.add({.name = name, .min_inputs = min_inputs, .max_inputs = roles.size(), .expand = expand});
}

ValueIds expand_quantized_gemm(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const Attributes& attributes = node.attributes();
  const std::int64_t transpose_a = attributes.flag("transA"), transpose_b = attributes.flag("transB");
  const std::int64_t columns = shape_of_rank(builder, inputs[kOperandB], 2, "B")[1 - transpose_b];
  ValueIds operands = inputs;
  if (const float alpha = attributes.real("alpha", 1); alpha != 1)
    operands[kScaleA] = with_scalar(builder, "Mul", inputs[kScaleA], alpha);
  if (node.has(kProductBias)) {
    const TensorType& c = node.type(kProductBias);
    if (c.rank() > 1 && c.size() != c.dim(-1)) unsupported("C must be a scalar or a row, but is ", c.shape);
    if (c.size() == 1)
      operands[kProductBias] = builder.op("Expand", {inputs[kProductBias], builder.ints({columns})});
  }
  return emit_product(builder, kQuantizedMatMul, operands,
                      {{"transpose_a", transpose_a}, {"transpose_b", transpose_b}});
}

ValueIds expand_dynamic_matmul(const NodeView& /*node*/, const ValueIds& inputs, Builder& builder) {
  ValueIds operands = builder.emit("DynamicQuantizeLinear", {inputs[0]}, {}, 3);
  operands.insert(operands.end(), inputs.begin() + 1, inputs.end());
  return {builder.op(kQuantizedMatMul, operands)};
}

/// The device's LSTM has no integer form, so this is a float LSTM on the values that the codes stand for.
ValueIds expand_dynamic_lstm(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  constexpr std::size_t kFirstScale = 8;
  ValueIds operands(inputs.begin(), inputs.begin() + kFirstScale);
  operands[0] = builder.op("DequantizeLinear", builder.emit("DynamicQuantizeLinear", {inputs[0]}, {}, 3));
  for (const std::size_t weights : {1, 2}) {
    // Stored transposed, with a scale for each direction or for each of its rows.
    const Shape stored = shape_of_rank(builder, inputs[weights], 3, "W or R");
    const std::size_t scale = kFirstScale + 2 * (weights - 1);
    const std::int64_t scales = node.type(scale).size(), size = node.type(weights).size();
    require(size > 0 && (scales == stored[0] || scales == stored[0] * stored[2]) &&
                node.type(scale + 1).size() == scales,
            "the scales of shape ", node.shape(scale), " do not suit the weights ", stored);
    const ValueId rows =
        builder.reshape(builder.transpose(inputs[weights], {0, 2, 1}), {scales, size / scales});
    const ValueId real = builder.op(
        "DequantizeLinear",
        {rows, builder.reshape(inputs[scale], {scales}), builder.reshape(inputs[scale + 1], {scales})},
        {{"axis", std::int64_t{0}}});
    operands[weights] = builder.reshape(real, {stored[0], stored[2], stored[1]});
  }
  return builder.emit("LSTM", operands, node.attributes(), node.output_count());
}

}  // namespace

void register_integer_layers(Registry& registry) {
  const std::vector<std::size_t> integer{kOperandA, kOperandB, kZeroA, kZeroB};
  std::vector<std::size_t> linear{kOperandA, kScaleA, kZeroA,       kOperandB,
                                  kScaleB,   kZeroB,  kOutputScale, kOutputZero};
  add_spelling(registry, "MatMulInteger", kQuantizedMatMul, 2, integer);
  add_spelling(registry, "ConvInteger", kQuantizedConv, 2, integer);
  add_spelling(registry, "QLinearMatMul", kQuantizedMatMul, 8, linear);
  linear.push_back(kProductBias);
  add_spelling(registry, "QLinearConv", kQuantizedConv, 8, linear);
  add_spelling(registry, "com.microsoft::MatMulIntegerToFloat", kQuantizedMatMul, 4,
               {kOperandA, kOperandB, kScaleA, kScaleB, kZeroA, kZeroB, kProductBias});
  registry.add({.name = "com.microsoft::QGemm",
                .min_inputs = 6,
                .max_inputs = kOutputZero + 1,
                .expand = expand_quantized_gemm,
                .note = "C is a scalar or a row"});
  registry.add({.name = "com.microsoft::DynamicQuantizeMatMul",
                .min_inputs = 3,
                .max_inputs = 5,
                .expand = expand_dynamic_matmul});
  registry.add({.name = "com.microsoft::DynamicQuantizeLSTM",
                .min_inputs = 3,
                .max_inputs = 12,
                .expand = expand_dynamic_lstm,
                .note = "The hidden state is not quantized between steps"});
}

}  // namespace nnpa::ops
