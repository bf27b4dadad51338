// Trilu: the upper or lower triangle of each matrix.
#include "nnpa/runtime/ops/support/checks.hpp"
#include "nnpa/runtime/ops/support/movement.hpp"

namespace nnpa::ops {
namespace {

Prepared prepare_trilu(const NodeView& node) {
  check_min_rank(node, 0, 2);
  check_single(node, 1);
  if (node.has(1)) check_type(node, 1, DType::int64);
  const TensorType& type = node.type(0);
  const Index rows = type.dim(-2), columns = type.dim(-1), size = element_size(type.dtype);
  const bool upper = node.attributes().flag("upper", true);
  const auto kernel = [=](const KernelArgs& args) {
    const Index diagonal = args.has(1) ? std::clamp(*args.in<Index>(1), -rows, columns) : 0;
    const Index width = columns * size;
    kernels::parallel_for(args.outputs[0].size() / columns, grain_for(columns), [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        const Index edge = std::clamp<Index>(row % rows + diagonal + (upper ? 0 : 1), 0, columns) * size;
        const Index kept_from = row * width + (upper ? edge : 0), kept = upper ? width - edge : edge;
        move_bytes(args.out<std::byte>() + kept_from, args.in<std::byte>(0) + kept_from, kept);
        std::memset(args.out<std::byte>() + row * width + (upper ? 0 : edge), 0, width - kept);
      }
    });
  };
  return {.outputs = {type}, .kernel = kernel, .cost = {movement_cost(type.dtype, type.size(), columns)}};
}

}  // namespace

void register_trilu(Registry& registry) {
  registry.add({.name = "Trilu",
                .max_inputs = 2,
                .prepare = prepare_trilu,
                .traits = {.masks = MaskFlow::carries, .numerics = {Reach::element}}});
}

}  // namespace nnpa::ops
