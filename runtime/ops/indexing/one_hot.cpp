// OneHot.
#include "nnpa/runtime/ops/elementwise/cast.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"
#include "nnpa/runtime/ops/support/movement.hpp"

namespace nnpa::ops {
namespace {

Prepared prepare_one_hot(const NodeView& node) {
  const Index depth = single_integer(node, 1);
  require(depth > 0, "the depth is ", depth);
  require(node.type(2).size() == 2, "the values must be a pair, but have the shape ", node.shape(2));
  const std::int64_t axis = normalize_axis(node.attributes().integer("axis", -1), node.type(0).rank() + 1);
  TensorType output{node.dtype(2), node.shape(0)};
  output.shape.insert(output.shape.begin() + axis, depth);
  const Index elements = output.size(), count = node.type(0).size(), size = element_size(output.dtype);
  const Index inner = AroundAxis(output.shape, axis).inner, lowest = node.opset() < 11 ? 0 : -depth;
  const auto kernel = [=](const KernelArgs& args) {
    auto* indices = reinterpret_cast<Index*>(args.scratch);
    cast_elements(args.inputs[0], 0, count, indices);
    const std::byte *off = args.in<std::byte>(2), *on = off + size;
    repeat_element(args.out<std::byte>(), off, size, elements);
    for (Index i = 0; i < count; ++i) {
      if (indices[i] < lowest || indices[i] >= depth) continue;
      const Index hot = indices[i] < 0 ? indices[i] + depth : indices[i];
      move_bytes(args.out<std::byte>() + ((i / inner * depth + hot) * inner + i % inner) * size, on, size);
    }
  };
  return {.outputs = {output},
          .kernel = kernel,
          .cost = {{HostKernel::copy, elements * size}, {HostKernel::gather, count}},
          .scratch_bytes = count * sizeof(Index)};
}

}  // namespace

void register_one_hot(Registry& registry) {
  registry.add({.name = "OneHot",
                .min_inputs = 3,
                .max_inputs = 3,
                .value_inputs = {1},
                .prepare = prepare_one_hot,
                .traits = {.numerics = {.exact_inputs = {0}}}});
}

}  // namespace nnpa::ops
