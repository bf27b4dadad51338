// NegativeLogLikelihoodLoss and SoftmaxCrossEntropyLoss, which evaluation graphs end in.
#include "nnpa/runtime/ops/composite/expression.hpp"

namespace nnpa::ops {
namespace {

ValueIds expand_likelihood_loss(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const Attributes& attributes = node.attributes();
  const DType dtype = shared_float_dtype(node, {2});
  const Shape& samples = node.shape(1);
  require_shape(node, 2, "the tensor of weights", {node.type(0).dim(1)});
  Shape one_class = node.shape(0);
  one_class.erase(one_class.begin() + 1);
  require_shape(node, 1, "the target", one_class);
  one_class.insert(one_class.begin() + 1, 1);

  const ValueId target = builder.cast(inputs[1], DType::int64);
  const ValueId ignored =
      attributes.has("ignore_index")
          ? builder.op("Equal",
                       {target, builder.constant(Tensor::scalar(attributes.integer("ignore_index")))})
          : filled(builder, 0, {DType::boolean, samples});
  const ValueId classes = replace_where(builder, ignored, 0, target);
  const ValueId picked = builder.op("GatherElements", {inputs[0], builder.reshape(classes, one_class)},
                                    {{"axis", std::int64_t{1}}});
  const ValueId weights = node.has(2) ? builder.op("Gather", {inputs[2], classes}) : builder.scalar(1, dtype);
  const ValueId losses =
      replace_where(builder, ignored, 0,
                    builder.op("Mul", {builder.op("Neg", {builder.reshape(picked, samples)}), weights}));

  const std::string reduction = attributes.string("reduction", "mean");
  const auto total = [&](ValueId value) {
    return reduce_axes(builder, "ReduceSum", value, axis_range(0, std::ssize(samples)), false);
  };
  if (reduction == "none") return {losses};
  if (reduction == "sum") return {total(losses)};
  require(reduction == "mean", "unknown reduction '", reduction, "'");
  return {builder.op("Div", {total(losses), total(replace_where(builder, ignored, 0, weights))})};
}

ValueIds expand_cross_entropy_loss(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const ValueId logarithms = builder.op("LogSoftmax", {inputs[0]}, {{"axis", std::int64_t{1}}});
  return {builder.op("NegativeLogLikelihoodLoss", {logarithms, inputs[1], inputs[2]}, node.attributes()),
          logarithms};
}

}  // namespace

void register_loss(Registry& registry) {
  registry.add({.name = "NegativeLogLikelihoodLoss",
                .min_inputs = 2,
                .max_inputs = 3,
                .expand = expand_likelihood_loss});
  registry.add({.name = "SoftmaxCrossEntropyLoss",
                .min_inputs = 2,
                .max_inputs = 3,
                .expand = expand_cross_entropy_loss});
}

}  // namespace nnpa::ops
