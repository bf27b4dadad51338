// Products with a KV cache that stays tiled between runs.
#include "nnpa/runtime/lowering/rules/rules.hpp"
#include "nnpa/runtime/lowering/tiled_cache.hpp"

namespace nnpa::lowering {
namespace {

using isa::TensorView;

DeviceForm lower_cache_matmul(Lowering& node) {
  const passes::Value& cache = node.program()[node.op().input(1)];
  const bool of_keys = node.attributes().flag("transpose_b");
  const auto tiled = node.program().weights().share<TiledCache>(
      Hash()
          .add("cache")
          .add(std::bit_cast<std::uintptr_t>(cache.operand.state.get()))
          .add(of_keys ? 1 : 0)
          .value(),
      cache.operand.state, of_keys);
  const Shape& planned = cache.operand.type.shape;
  const std::int64_t new_rows = node.program().shape(cache.producer->input(1)).end()[-2];

  const RowLimit limit = node.max_rows(std::max(planned.back(), planned.end()[-2]));
  const Tiling output = cut_rows(tile_matrices(node.output_shape()), limit);
  const WeightsHandle zeros = node.filled(0, {1, 1, 1, output.dims().e1});
  const std::uint32_t entries = output.dims().e4 / node.shape(0)[0];
  const auto run = [=](DeviceCall& call) {
    const std::vector<TensorView> strips = tiled->strips(call, planned, new_rows);
    const std::uint32_t per_matrix = strips.size() * entries / call.out().dims.e4;
    const TensorView bias = call.weights(zeros);
    for (std::uint32_t entry = 0; entry < call.out().dims.e4; ++entry) {
      for (std::uint32_t i = 0; i < per_matrix; ++i) {
        const TensorView& strip = strips[entry / entries * per_matrix + i];
        const std::uint32_t column = i * isa::kStickCells;
        call.matmul({stack_slice(call.in(0), entry, 1), strip, column_slice(bias, column, strip.dims.e1),
                     column_slice(stack_slice(call.out(), entry, 1), column, strip.dims.e1)});
      }
    }
  };
  return {.inputs = {cut_rows(tile_matrices(node.shape(0)), limit)},
          .outputs = {output},
          .run = run,
          .note = "its cache stays tiled"};
}

DeviceForm refuse_append(Lowering& /*node*/) {
  throw NotLowered("the host appends the new tokens to the cache");
}

}  // namespace

void add_cache_rules(Rules& rules) {
  rules.insert({{"CacheMatMul", {lower_cache_matmul}}, {"AppendToCache", {refuse_append}}});
}

}  // namespace nnpa::lowering
