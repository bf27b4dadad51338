// Operators that are one strided read of their input: Transpose, Slice, Expand, Tile and the block shuffles.
#include "nnpa/runtime/ops/support/checks.hpp"
#include "nnpa/runtime/ops/support/movement.hpp"

namespace nnpa::ops {
namespace {

Shape pick_dims(const Shape& dims, const Ints& axes) {
  Shape picked;
  for (const std::int64_t axis : axes) picked.push_back(dims[axis]);
  return picked;
}

// Sees the input as `seen`, permutes that, and calls the result `output`.
Prepared read_permuted(const NodeView& node, const Shape& seen, const Ints& permutation, Shape output) {
  return as_strided_read(node, std::move(output), pick_dims(seen, permutation),
                         pick_dims(dense_strides(seen), permutation));
}

Prepared prepare_transpose(const NodeView& node) {
  const Shape& shape = node.shape(0);
  Ints permutation = distinct_axes(node.attributes().ints("perm"), std::ssize(shape));
  if (permutation.empty()) {
    permutation = all_axes(std::ssize(shape));
    std::reverse(permutation.begin(), permutation.end());
  }
  require(permutation.size() == shape.size(), "the permutation ", permutation, " does not fit the shape ",
          shape);
  return read_permuted(node, shape, permutation, pick_dims(shape, permutation));
}

struct SliceOfAxis {
  Index first = 0, count = 0;
};

SliceOfAxis slice_of_axis(Index length, Index start, Index end, Index step) {
  require(step != 0, "a step is zero");
  if (length == 0) return {};
  const Index last = step > 0 ? length : length - 1;
  start = std::clamp<Index>(start < 0 ? start + length : start, 0, last);
  end = std::clamp<Index>(end < 0 ? end + length : end, step > 0 ? 0 : -1, last);
  if (step > 0 ? end <= start : end >= start) return {};
  return {start, (end - start + (step > 0 ? -1 : 1)) / step + 1};
}

Prepared prepare_slice(const NodeView& node) {
  require((node.has(1) && node.has(2)) || (node.attributes().has("starts") && node.attributes().has("ends")),
          "the starts and ends are missing");
  const Ints starts = node.ints("starts", 1), ends = node.ints("ends", 2);
  Ints axes = node.ints("axes", 3), steps = node.ints("steps", 4);
  if (axes.empty()) axes = all_axes(std::ssize(starts));
  if (steps.empty()) steps.assign(starts.size(), 1);
  require(ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
          "the starts ", starts, ", ends ", ends, ", axes ", axes, " and steps ", steps, " differ in length");
  axes = distinct_axes(axes, node.type(0).rank());

  Shape shape = node.shape(0), strides = dense_strides(shape);
  Index offset = 0;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const SliceOfAxis slice = slice_of_axis(shape[axes[i]], starts[i], ends[i], steps[i]);
    shape[axes[i]] = slice.count;
    offset += slice.first * strides[axes[i]];
    // A step that is never taken may be large enough to overflow.
    if (slice.count > 1) strides[axes[i]] *= steps[i];
  }
  return as_strided_read(node, shape, shape, strides, offset);
}

Prepared prepare_expand(const NodeView& node) {
  const Shape shape = broadcast_shapes(node.shape(0), node.value(1).to_ints());
  return as_strided_read(node, shape, shape, broadcast_strides(node.shape(0), shape));
}

Prepared prepare_tile(const NodeView& node) {
  const Shape& from = node.shape(0);
  const Ints repeats = node.value(1).to_ints();
  require(repeats.size() == from.size(), "the repeats ", repeats, " do not fit the shape ", from);
  const Shape dense = dense_strides(from);
  Shape shape, walk, strides;
  for (std::size_t i = 0; i < from.size(); ++i) {
    require(repeats[i] >= 0, "the repeats ", repeats, " have a negative count");
    shape.push_back(multiply_sizes(from[i], repeats[i]));
    walk.insert(walk.end(), {repeats[i], from[i]});
    strides.insert(strides.end(), {0, dense[i]});
  }
  return as_strided_read(node, std::move(shape), walk, strides);
}

struct BlockShuffle {
  explicit BlockShuffle(const NodeView& node)
      : block(node.attributes().integer("blocksize")),
        channels_first(attribute_choice(node, "mode", {"DCR", "CRD"}) == 1) {
    require(node.type(0).rank() == 4, "the input must have rank 4, but has the shape ", node.shape(0));
    require(block > 0, "the block size is ", block);
    area = element_count(Shape{block, block});
  }

  Index block, area = 0;
  bool channels_first;
};

Prepared prepare_depth_to_space(const NodeView& node) {
  const auto [block, area, channels_first] = BlockShuffle(node);
  const Shape& from = node.shape(0);
  require(from[1] % area == 0, from[1], " channels do not divide into blocks of ", block, " x ", block);
  const Index batch = from[0], channels = from[1] / area, height = from[2], width = from[3];
  const Shape seen = channels_first ? Shape{batch, channels, block, block, height, width}
                                    : Shape{batch, block, block, channels, height, width};
  element_count(seen);  // An empty input does not bound the block size.
  return read_permuted(node, seen, channels_first ? Ints{0, 1, 4, 2, 5, 3} : Ints{0, 3, 4, 1, 5, 2},
                       {batch, channels, height * block, width * block});
}

Prepared prepare_space_to_depth(const NodeView& node) {
  const auto [block, area, channels_first] = BlockShuffle(node);
  const Shape& from = node.shape(0);
  require(from[2] % block == 0 && from[3] % block == 0, "the shape ", from,
          " does not divide into blocks of ", block, " x ", block);
  const Index batch = from[0], channels = from[1], height = from[2] / block, width = from[3] / block;
  const Shape seen = {batch, channels, height, block, width, block};
  element_count(seen);  // An empty input does not bound the block size.
  return read_permuted(node, seen, channels_first ? Ints{0, 1, 3, 5, 2, 4} : Ints{0, 3, 5, 1, 2, 4},
                       {batch, channels * area, height, width});
}

}  // namespace

void register_rearrange(Registry& registry) {
  registry.add({.name = "Transpose",
                .prepare = prepare_transpose,
                .traits = {.flow = Flow::reorders, .masks = MaskFlow::carries}});
  registry.add({.name = "Slice",
                .max_inputs = 5,
                .value_inputs = {1, 2, 3, 4},
                .prepare = prepare_slice,
                .traits = {.flow = Flow::selects, .masks = MaskFlow::carries}});
  registry.add({.name = "Expand",
                .min_inputs = 2,
                .max_inputs = 2,
                .value_inputs = {1},
                .prepare = prepare_expand,
                .traits = {.flow = Flow::repeats, .masks = MaskFlow::introduces}});
  registry.add({.name = "Tile",
                .min_inputs = 2,
                .max_inputs = 2,
                .value_inputs = {1},
                .prepare = prepare_tile,
                .traits = {.flow = Flow::repeats, .masks = MaskFlow::carries}});
  registry.add(
      {.name = "DepthToSpace", .prepare = prepare_depth_to_space, .traits = {.flow = Flow::reorders}});
  registry.add(
      {.name = "SpaceToDepth", .prepare = prepare_space_to_depth, .traits = {.flow = Flow::reorders}});
}

}  // namespace nnpa::ops
