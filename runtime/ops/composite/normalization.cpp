// The normalisations that are a few reductions and element-wise steps.
#include "nnpa/runtime/ops/composite/expression.hpp"

namespace nnpa::ops {
namespace {

ValueId squared(Builder& builder, ValueId x) { return builder.op("Mul", {x, x}); }

/// The second output, which only SimplifiedLayerNormalization has, is the inverse of the root.
ValueIds expand_rms_norm(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const std::int64_t rank = node.type(0).rank(),
                     axis = normalize_axis(node.attributes().integer("axis", -1), rank);
  require(broadcast_shapes(node.shape(0), node.shape(1)) == node.shape(0), "the scale, of shape ",
          node.shape(1), ", does not broadcast to ", node.shape(0));
  const ValueId mean =
      reduce_axes(builder, "ReduceMean", squared(builder, inputs[0]), axis_range(axis, rank));
  const ValueId root =
      builder.op("Sqrt", {with_scalar(builder, "Add", mean, node.attributes().real("epsilon", 1e-5F))});
  const ValueId inverse = builder.op("Reciprocal", {root});
  const ValueId normalized = builder.cast(builder.op("Mul", {inputs[0], inverse}), node.dtype(1));
  return {builder.op("Mul", {normalized, inputs[1]}), inverse};
}

ValueIds expand_lp_norm(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const std::int64_t p = node.attributes().integer("p", 2);
  require(p == 1 || p == 2, "p must be 1 or 2");
  const ValueId norm = reduce_axes(builder, p == 1 ? "ReduceL1" : "ReduceL2", inputs[0],
                                   {node.attributes().integer("axis", -1)});
  return {builder.op("Div",
                     {inputs[0], replace_where(builder, with_scalar(builder, "Equal", norm, 0), 1, norm)})};
}

ValueIds expand_mean_variance_norm(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  Ints axes = node.attributes().has("axes") ? node.attributes().ints("axes") : Ints{0, 2, 3};
  if (axes.empty()) axes = axis_range(0, node.type(0).rank());
  const ValueId centred = builder.op("Sub", {inputs[0], reduce_axes(builder, "ReduceMean", inputs[0], axes)});
  const ValueId deviation =
      builder.op("Sqrt", {reduce_axes(builder, "ReduceMean", squared(builder, centred), axes)});
  return {builder.op(
      "Div", {centred, with_scalar(builder, "Add", deviation, node.attributes().real("epsilon", 1e-9F))})};
}

/// The mean square over neighbouring channels is a pool that treats the channels as rows.
ValueIds expand_lrn(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const Attributes& attributes = node.attributes();
  const Shape& shape = node.shape(0);
  const std::int64_t size = attributes.integer("size"), channels = node.type(0).dim(1);
  require(size > 0, "size must be positive");
  ValueId y = builder.reshape(squared(builder, inputs[0]),
                              {shape[0], 1, channels, axes_size(shape, 2, std::ssize(shape))});
  y = builder.op("AveragePool", {y},
                 {{"kernel_shape", Ints{size, 1}},
                  {"pads", Ints{(size - 1) / 2, 0, size / 2, 0}},
                  {"count_include_pad", std::int64_t{1}}});
  y = with_scalar(builder, "Mul", builder.reshape(y, shape), attributes.real("alpha", 1e-4F));
  y = with_scalar(builder, "Add", y, attributes.real("bias", 1));
  return {builder.op("Div", {inputs[0], with_scalar(builder, "Pow", y, attributes.real("beta", 0.75F))})};
}

}  // namespace

void register_normalization(Registry& registry) {
  for (const char* name : {"RMSNormalization", "SimplifiedLayerNormalization"})
    registry.add({.name = name,
                  .min_inputs = 2,
                  .max_inputs = 2,
                  .expand = expand_rms_norm,
                  .known_attributes = {"stash_type"}});
  registry.add({.name = "LpNormalization", .expand = expand_lp_norm});
  registry.add({.name = "MeanVarianceNormalization", .expand = expand_mean_variance_norm});
  registry.add({.name = "LRN", .expand = expand_lrn});
}

}  // namespace nnpa::ops
