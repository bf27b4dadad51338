// Operators that give their input another shape and move nothing.
#include "nnpa/runtime/ops/support/checks.hpp"
#include "nnpa/runtime/ops/support/movement.hpp"

namespace nnpa::ops {
namespace {

Prepared prepare_identity(const NodeView& node) { return as_view(node, node.shape(0)); }

Prepared prepare_reshape(const NodeView& node) {
  const Shape& from = node.shape(0);
  const Shape asked = node.value(1).to_ints();
  const bool zero_copies = !node.attributes().flag("allowzero");
  Shape shape = asked;
  std::int64_t* open = nullptr;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] == 0 && zero_copies) {
      require(i < from.size(), "the shape ", asked, " copies a dimension that ", from, " does not have");
      shape[i] = from[i];
    } else if (shape[i] == -1) {
      require(open == nullptr, "the shape ", asked, " has more than one -1");
      open = &shape[i];
      *open = 1;
    }
  }
  const Index elements = element_count(from);
  if (open != nullptr && element_count(shape) > 0) {
    *open = elements / element_count(shape);
  } else if (open != nullptr) {
    // Any size would fit beside a zero. An empty batch should get the one that a full batch would.
    const auto without_zeros = [](Shape dims) {
      std::erase(dims, 0);
      return element_count(dims);
    };
    *open = without_zeros(from) / without_zeros(shape);
  }
  require(element_count(shape) == elements, "the shape ", from, " cannot become ", asked);
  return as_view(node, std::move(shape));
}

Prepared prepare_flatten(const NodeView& node) {
  const std::int64_t rank = node.type(0).rank();
  std::int64_t axis = node.attributes().integer("axis", 1);
  if (axis != rank) axis = normalize_axis(axis, rank);
  return as_view(node, {size_between(node.shape(0), 0, axis), size_between(node.shape(0), axis, rank)});
}

Prepared prepare_squeeze(const NodeView& node) {
  Shape shape = node.shape(0);
  const Ints axes = node.ints("axes", 1);
  for (const std::int64_t given : axes) {
    const std::int64_t axis = normalize_axis(given, std::ssize(shape));
    require(node.shape(0)[axis] == 1, "axis ", given, " of ", node.shape(0), " cannot be squeezed");
    shape[axis] = -1;
  }
  std::erase(shape, axes.empty() ? 1 : -1);
  return as_view(node, std::move(shape));
}

Prepared prepare_unsqueeze(const NodeView& node) {
  require(node.has(1) || node.attributes().has("axes"), "the axes are missing");
  const Ints axes = node.ints("axes", 1);
  Shape shape(node.shape(0).size() + axes.size(), -1);
  for (const std::int64_t axis : distinct_axes(axes, std::ssize(shape))) shape[axis] = 1;
  auto next = node.shape(0).begin();
  for (std::int64_t& dim : shape) {
    if (dim < 0) dim = *next++;
  }
  return as_view(node, std::move(shape));
}

ValueIds expand_dropout(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  if (node.has(2) && single_integer(node, 2) != 0) {
    check_single(node, 1);
    if (!node.has(1) || node.value(1).to_doubles()[0] != 0) unsupported("training mode is not supported");
  }
  if (!node.wants(1)) return {};
  const ValueId kept = builder.scalar(1, node.opset() < 10 ? node.dtype(0) : DType::boolean);
  return {inputs[0], builder.op("Expand", {kept, builder.ints(node.shape(0))})};
}

}  // namespace

void register_reshape(Registry& registry) {
  registry.add({.name = "Identity",
                .prepare = prepare_identity,
                .traits = {.flow = Flow::reorders, .keeps_shape = true}});
  registry.add({.name = "Reshape",
                .min_inputs = 2,
                .max_inputs = 2,
                .value_inputs = {1},
                .prepare = prepare_reshape,
                .traits = {.flow = Flow::reorders}});
  registry.add({.name = "Flatten", .prepare = prepare_flatten, .traits = {.flow = Flow::reorders}});
  registry.add({.name = "Squeeze",
                .max_inputs = 2,
                .value_inputs = {1},
                .prepare = prepare_squeeze,
                .traits = {.flow = Flow::reorders}});
  registry.add({.name = "Unsqueeze",
                .max_inputs = 2,
                .value_inputs = {1},
                .prepare = prepare_unsqueeze,
                .traits = {.flow = Flow::reorders}});
  registry.add({.name = "Dropout",
                .max_inputs = 3,
                .value_inputs = {1, 2},
                .prepare = prepare_identity,
                .expand = expand_dropout,
                .note = "Inference only",
                .known_attributes = {"ratio", "seed"}});
}

}  // namespace nnpa::ops
