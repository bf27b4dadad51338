// Concat and Split.
#include <array>

#include "nnpa/runtime/ops/support/checks.hpp"
#include "nnpa/runtime/ops/support/movement.hpp"
#include "nnpa/sim/kernels/copy.hpp"

namespace nnpa::ops {
namespace {

// A whole tensor and its parts along one axis, each seen as a matrix with the same rows.
class AxisParts {
 public:
  AxisParts(const TensorType& whole, std::int64_t axis, Ints lengths)
      : dtype_(whole.dtype),
        size_(element_size(whole.dtype)),
        whole_(whole.shape, axis),
        lengths_(std::move(lengths)) {}

  void join(const KernelArgs& args) const {
    for_each_part([&](std::size_t part, Index offset, Index width) {
      copy_rows(width, args.in<std::byte>(part), width, args.out<std::byte>() + offset * size_,
                whole_width());
    });
  }

  void split(const KernelArgs& args) const {
    for_each_part([&](std::size_t part, Index offset, Index width) {
      copy_rows(width, args.in<std::byte>(0) + offset * size_, whole_width(), args.out<std::byte>(part),
                width);
    });
  }

  std::vector<Cost> cost() const {
    std::vector<Cost> costs;
    for_each_part([&](std::size_t, Index, Index width) {
      costs.push_back(movement_cost(dtype_, whole_.outer * width, width));
    });
    return costs;
  }

 private:
  Index whole_width() const { return whole_.length * whole_.inner; }

  template <typename Visit>
  void for_each_part(Visit visit) const {
    Index offset = 0;
    for (std::size_t part = 0; part < lengths_.size(); ++part) {
      const Index width = lengths_[part] * whole_.inner;
      if (width > 0) visit(part, offset, width);
      offset += width;
    }
  }

  void copy_rows(Index width, const std::byte* source, Index source_stride, std::byte* target,
                 Index target_stride) const {
    using Pair = std::array<Index, 2>;
    kernels::strided_copy(Pair{whole_.outer, width}, size_, source, Pair{source_stride, 1}, target,
                          Pair{target_stride, 1});
  }

  DType dtype_;
  Index size_;
  AroundAxis whole_;
  Ints lengths_;
};

Prepared prepare_concat(const NodeView& node) {
  const std::int64_t axis = normalize_axis(node.attributes().integer("axis"), node.type(0).rank());
  TensorType whole = node.type(0);
  Ints lengths;
  Index total = 0;
  for (std::size_t i = 0; i < node.input_count(); ++i) {
    check_same_type(node, 0, i);
    if (node.type(i).rank() == whole.rank()) whole.shape[axis] = node.shape(i)[axis];
    require(node.shape(i) == whole.shape, "the shapes ", node.shape(0), " and ", node.shape(i),
            " cannot be joined along axis ", axis);
    lengths.push_back(whole.shape[axis]);
    total = add_sizes(total, lengths.back());
  }
  whole.shape[axis] = total;
  if (whole == node.type(0)) return as_view(node, whole.shape);
  element_count(whole.shape);  // Bounds the products that follow.
  const AxisParts parts(whole, axis, std::move(lengths));
  return {.outputs = {whole},
          .kernel = [parts](const KernelArgs& args) { parts.join(args); },
          .cost = parts.cost()};
}

Ints split_lengths(const NodeView& node, Index length) {
  const auto count = static_cast<Index>(node.output_count());
  require(count > 0, "there are no outputs");
  Ints lengths = node.ints("split", 1);
  if (lengths.empty()) {
    require(node.attributes().integer("num_outputs", count) == count, "num_outputs is not the ", count,
            " outputs that the node has");
    require(node.opset() >= 18 || length % count == 0, "a length of ", length, " does not split evenly in ",
            count);
    const Index share = (length + count - 1) / count;
    for (Index i = 0; i < count; ++i) lengths.push_back(std::clamp<Index>(length - i * share, 0, share));
  }
  Index total = 0;
  for (const Index part : lengths) {
    require(part >= 0, "the split ", lengths, " has a negative length");
    total = add_sizes(total, part);
  }
  require(total == length && std::ssize(lengths) == count, "the split ", lengths,
          " does not cut a length of ", length, " into ", count, " outputs");
  return lengths;
}

Prepared prepare_split(const NodeView& node) {
  const TensorType& whole = node.type(0);
  const std::int64_t axis = normalize_axis(node.attributes().integer("axis", 0), whole.rank());
  const Ints lengths = split_lengths(node, whole.shape[axis]);
  if (lengths.size() == 1) return as_view(node, whole.shape);
  const AxisParts parts(whole, axis, lengths);
  Prepared prepared{.kernel = [parts](const KernelArgs& args) { parts.split(args); }, .cost = parts.cost()};
  for (const Index length : lengths) prepared.outputs.emplace_back(whole).shape[axis] = length;
  return prepared;
}

}  // namespace

void register_concat(Registry& registry) {
  registry.add({.name = "Concat",
                .max_inputs = kVariadic,
                .prepare = prepare_concat,
                .traits = {.flow = Flow::joins, .masks = MaskFlow::introduces}});
  registry.add({.name = "Split",
                .max_inputs = 2,
                .value_inputs = {1},
                .prepare = prepare_split,
                .traits = {.flow = Flow::selects, .masks = MaskFlow::carries}});
}

}  // namespace nnpa::ops
