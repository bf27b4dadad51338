// The layers, other than attention, that ONNX Runtime's optimiser fuses.
#include "nnpa/runtime/ops/composite/expression.hpp"

namespace nnpa::ops {
namespace {

Attributes fused_epsilon(const NodeView& node) {
  return {{"epsilon", node.attributes().real("epsilon", 1e-12F)}};
}

ValueIds expand_skip_layer_norm(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const ValueId sum = builder.op("Add", {add_present(builder, inputs[0], inputs[4]), inputs[1]});
  ValueIds outputs = builder.emit("LayerNormalization", {sum, inputs[2], inputs[3]}, fused_epsilon(node),
                                  node.wants(1) || node.wants(2) ? 3 : 1);
  outputs.resize(3, kAbsent);
  outputs.push_back(sum);
  return outputs;
}

ValueIds expand_skip_rms_norm(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  if (node.wants(1)) unsupported("the output 'mean' is not supported");
  const ValueId sum = builder.op("Add", {add_present(builder, inputs[0], inputs[3]), inputs[1]});
  const ValueIds outputs =
      builder.emit("SimplifiedLayerNormalization", {sum, inputs[2]}, fused_epsilon(node), 2);
  return {outputs[0], kAbsent, outputs[1], sum};
}

ValueIds expand_embed_layer_norm(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  constexpr std::size_t kSegments = 1, kWordTable = 2, kPositionTable = 3, kSegmentTable = 4, kGain = 5,
                        kBias = 6, kMask = 7, kPositions = 8;
  const Shape tokens = shape_of_rank(builder, inputs[0], 2, "input_ids");
  const auto look_up = [&](std::size_t table, ValueId rows) {
    shape_of_rank(builder, inputs[table], 2, "an embedding table");
    return builder.op("Gather", {inputs[table], rows});
  };
  const ValueId positions = node.has(kPositions) ? inputs[kPositions] : counting(builder, tokens[1]);
  ValueId sum = builder.op("Add", {look_up(kWordTable, inputs[0]), look_up(kPositionTable, positions)});
  if (node.has(kSegments)) sum = builder.op("Add", {sum, look_up(kSegmentTable, inputs[kSegments])});
  const ValueId lengths = node.has(kMask) ? reduce_axes(builder, "ReduceSum", inputs[kMask], {1}, false)
                                          : filled(builder, 0, {DType::int32, {tokens[0]}});
  return {builder.op("LayerNormalization", {sum, inputs[kGain], inputs[kBias]}, fused_epsilon(node)), lengths,
          sum};
}

ValueIds expand_fused_gelu(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const ValueId x = node.has(1) ? builder.op("Add", {inputs[0], inputs[1]}) : inputs[0];
  return {builder.op("Gelu", {x}, {{"approximate", std::string(node.op() == "FastGelu" ? "tanh" : "none")}})};
}

ValueIds expand_quick_gelu(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const ValueId steep = with_scalar(builder, "Mul", inputs[0], node.attributes().real("alpha", 1.702F));
  return {builder.op("Mul", {inputs[0], builder.op("Sigmoid", {steep})})};
}

ValueIds expand_fused_conv(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const ValueId y = add_present(
      builder, builder.op("Conv", {inputs[0], inputs[1], inputs[2]}, node.attributes()), inputs[3]);
  const std::string activation = node.attributes().string("activation", "");
  const Floats parameters = node.attributes().floats("activation_params");
  if (activation.empty()) return {y};
  if (activation == "Relu" || activation == "Tanh" || activation == "Sigmoid")
    return {builder.op(activation, {y})};
  if (activation == "LeakyRelu" && parameters.size() == 1)
    return {builder.op(activation, {y}, {{"alpha", parameters[0]}})};
  if (activation == "HardSigmoid" && parameters.size() == 2)
    return {builder.op(activation, {y}, {{"alpha", parameters[0]}, {"beta", parameters[1]}})};
  if (activation == "Clip" && parameters.size() == 2)
    return {builder.op(activation, {y, builder.scalar(parameters[0]), builder.scalar(parameters[1])})};
  unsupported("the activation '", activation, "' with ", parameters.size(), " parameters is not supported");
}

ValueIds expand_fused_gemm(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  Attributes parameters;
  for (const std::string name : {"alpha", "beta", "gamma"})
    if (const auto* value = node.attributes().find("activation_" + name)) parameters.set(name, *value);
  return {builder.op(node.attributes().string("activation", "Identity"),
                     {builder.op("Gemm", inputs, node.attributes())}, parameters)};
}

}  // namespace

void register_fused_layers(Registry& registry) {
  const auto add = [&](const std::string& name, std::size_t min_inputs, std::size_t max_inputs, auto* expand,
                       const Traits& traits = {}, const Strings& known_attributes = {}) {
    registry.add({.name = "com.microsoft::" + name,
                  .min_inputs = min_inputs,
                  .max_inputs = max_inputs,
                  .expand = expand,
                  .traits = traits,
                  .known_attributes = known_attributes});
  };
  add("SkipLayerNormalization", 3, 5, expand_skip_layer_norm);
  add("SkipSimplifiedLayerNormalization", 3, 4, expand_skip_rms_norm);
  // The ids of words, segments and positions each have a table of their own.
  add("EmbedLayerNormalization", 1, 9, expand_embed_layer_norm,
      {.indices = {{.input = 0, .table = 2}, {.input = 1, .table = 4}, {.input = 8, .table = 3}}},
      {"mask_index_type"});
  add("Gelu", 1, 1, expand_fused_gelu);
  add("BiasGelu", 2, 2, expand_fused_gelu);
  add("FastGelu", 1, 2, expand_fused_gelu);
  add("QuickGelu", 1, 1, expand_quick_gelu);
  add("FusedConv", 2, 4, expand_fused_conv);
  add("FusedGemm", 2, 3, expand_fused_gemm);
}

}  // namespace nnpa::ops
