// CausalConvWithState: a depthwise convolution that carries its history from one call to the next.
#include <array>

#include "nnpa/runtime/ops/composite/expression.hpp"

namespace nnpa::ops {
namespace {

ValueIds expand_causal_conv(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const Shape x = shape_of_rank(builder, inputs[0], 3, "the input");
  const std::int64_t taps = shape_of_rank(builder, inputs[1], 3, "the weight")[2];
  const std::int64_t dilation = node.attributes().integer("dilation", 1);
  const std::string activation = node.attributes().string("activation", "none");
  require(taps > 0 && dilation > 0, "the kernel size and the dilation must be positive");
  require(activation == "none" || activation == "silu" || activation == "swish", "unknown activation '",
          activation, "'");
  const TensorType state{node.dtype(0), {x[0], x[1], element_count(std::array{taps - 1, dilation})}};
  require_shape(node, 3, "past_state", state.shape);

  const ValueId history =
      concatenate(builder, {node.has(3) ? inputs[3] : filled(builder, 0, state), inputs[0]}, 2);
  ValueId y = inputs[0];
  if (node.type(0).size() > 0)
    y = builder.op("Conv", {history, inputs[1], inputs[2]}, {{"group", x[1]}, {"dilations", Ints{dilation}}});
  if (activation != "none") y = builder.op("Mul", {y, builder.op("Sigmoid", {y})});
  return {y, builder.slice(history, 2, x[2], x[2] + state.shape[2])};
}

}  // namespace

void register_causal_conv(Registry& registry) {
  registry.add(
      {.name = "CausalConvWithState", .min_inputs = 2, .max_inputs = 4, .expand = expand_causal_conv});
}

}  // namespace nnpa::ops
