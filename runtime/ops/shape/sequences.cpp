// The operators on sequences. Where the planner knows a sequence's items, it takes them apart itself (see
// plan/item_lists.hpp), and these evaluations are left for those that come out of a loop or another region.
#include "nnpa/runtime/ops/shape/sequences.hpp"
#include "nnpa/runtime/graph/sequence.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"
#include "nnpa/runtime/ops/support/movement.hpp"

namespace nnpa::ops {
namespace {

/// Each item costs the planner about as much as a node does.
constexpr std::int64_t kMostPieces = 1'000'000;

std::int64_t position_in(const NodeView& node, std::size_t input, std::int64_t size,
                         bool may_be_end = false) {
  return sequence_position(node.has(input) ? node.value(input) : Tensor(), size, may_be_end);
}

Sequence sequence_of(const NodeView& node) { return Sequence::in(node.value(0)); }

Evaluated evaluate_at(const NodeView& node) {
  const Sequence sequence = sequence_of(node);
  return {{sequence.items()[position_in(node, 1, sequence.size())]}};
}

Evaluated evaluate_insert(const NodeView& node) {
  const Sequence sequence = sequence_of(node);
  return {{sequence.inserted(position_in(node, 2, sequence.size(), true), node.value(1)).as_tensor()}};
}

Evaluated evaluate_erase(const NodeView& node) {
  const Sequence sequence = sequence_of(node);
  return {{sequence.erased(position_in(node, 1, sequence.size())).as_tensor()}};
}

Evaluated evaluate_length(const NodeView& node) { return {{Tensor::scalar(sequence_of(node).size())}}; }

Evaluated evaluate_concat(const NodeView& node) {
  const Sequence sequence = sequence_of(node);
  require(sequence.size() > 0, "the sequence is empty");
  const bool stacks = node.attributes().flag("new_axis");
  const Tensor& first = sequence.items()[0];
  const std::int64_t axis =
      normalize_axis(node.attributes().integer("axis"), first.rank() + (stacks ? 1 : 0));
  TensorType whole = first.type();
  if (stacks) whole.shape.insert(whole.shape.begin() + axis, 1);
  Index length = 0;
  for (const Tensor& item : sequence.items()) {
    Shape shape = item.shape();
    if (!stacks && item.rank() == first.rank()) shape[axis] = first.shape()[axis];
    require(shape == first.shape(), "the shapes ", first.shape(), " and ", item.shape(),
            " cannot be joined along axis ", axis);
    length = add_sizes(length, stacks ? 1 : item.shape()[axis]);
  }
  whole.shape[axis] = length;
  const auto join = [sequence, rows = size_between(whole.shape, 0, axis)](Tensor& joined) {
    std::byte* next = joined.bytes();
    for (Index row = 0; joined.size() > 0 && row < rows; ++row) {
      for (const Tensor& item : sequence.items()) {
        const std::size_t bytes = item.byte_size() / rows;
        next = std::copy_n(item.bytes() + row * bytes, bytes, next);
      }
    }
  };
  return {{Tensor::deferred(whole, join)}, {{HostKernel::copy, static_cast<Index>(whole.byte_size())}}};
}

}  // namespace

std::int64_t sequence_position(const Tensor& given, std::int64_t size, bool may_be_end) {
  require(!given || (given.size() == 1 && (given.dtype() == DType::int64 || given.dtype() == DType::int32)),
          "the position is ", given.type().describe(), ", not one int32 or int64");
  const std::int64_t position = given ? given.to_ints()[0] : (may_be_end ? size : -1);
  require(position >= -size && position < size + (may_be_end ? 1 : 0), "the position ", position,
          " is out of range for a sequence of ", size);
  return position < 0 ? position + size : position;
}

ValueIds split_into_items(Builder& builder, ValueId whole, const Attributes& attributes,
                          const Tensor& split) {
  const TensorType type = builder.type(whole);
  const std::int64_t axis = normalize_axis(attributes.integer("axis", 0), type.rank());
  const bool drops_axis = !attributes.flag("keepdims", true) && !split;
  Ints lengths = split ? split.to_ints() : Ints{1};
  if (!split || split.rank() == 0) {
    const std::int64_t step = lengths[0], length = type.shape[axis];
    require(step > 0, "the length of a piece is ", step);
    require(length / step <= kMostPieces, length / step, " pieces are over the limit of ", kMostPieces);
    lengths.assign(length / step, step);
    if (length % step != 0) lengths.push_back(length % step);
  }
  if (lengths.empty()) return {};
  ValueIds items = builder.emit("Split", {whole, builder.ints(lengths)}, {{"axis", axis}}, lengths.size());
  for (ValueId& item : items) item = drops_axis ? builder.op("Squeeze", {item, builder.ints({axis})}) : item;
  return items;
}

ValueId join_items(Builder& builder, ValueIds items, const Attributes& attributes) {
  require(!items.empty(), "the sequence is empty");
  const std::int64_t axis = attributes.integer("axis");
  if (attributes.flag("new_axis")) {
    for (ValueId& item : items) item = builder.op("Unsqueeze", {item, builder.ints({axis})});
  }
  return builder.op("Concat", items, {{"axis", axis}});
}

void register_sequences(Registry& registry) {
  const Traits moves{.numerics = {Reach::element}};
  const auto add = [&](Operator op) {
    op.evaluates_lazily = true;
    op.traits = moves;
    registry.add(std::move(op));
  };
  // The planner always knows the items of these three.
  add({.name = "SequenceEmpty", .min_inputs = 0, .max_inputs = 0, .known_attributes = {"dtype"}});
  add({.name = "SequenceConstruct", .max_inputs = kVariadic});
  add({.name = "SplitToSequence",
       .max_inputs = 2,
       .value_inputs = {1},
       .known_attributes = {"axis", "keepdims"}});

  add({.name = "SequenceAt", .min_inputs = 2, .max_inputs = 2, .value_inputs = {1}, .evaluate = evaluate_at});
  add({.name = "SequenceInsert",
       .min_inputs = 2,
       .max_inputs = 3,
       .value_inputs = {2},
       .evaluate = evaluate_insert});
  add({.name = "SequenceErase", .max_inputs = 2, .value_inputs = {1}, .evaluate = evaluate_erase});
  add({.name = "SequenceLength", .shape_inputs = {0}, .evaluate = evaluate_length});
  add({.name = "ConcatFromSequence", .evaluate = evaluate_concat, .known_attributes = {"axis", "new_axis"}});
}

}  // namespace nnpa::ops
