// Layer normalisation.
#include "nnpa/runtime/lowering/rules/long_rows.hpp"
#include "nnpa/runtime/lowering/rules/rules.hpp"

namespace nnpa::lowering {
namespace {

using isa::TensorView;

// The shape as (before the axis, from the axis on).
Shape flattened_at(const Shape& shape, std::int64_t axis) {
  const std::int64_t length = element_count(std::span(shape).subspan(axis));
  return {element_count(shape) / length, length};
}

DeviceForm lower_layer_norm(Lowering& node) {
  node.need_function(isa::Function::layernorm, "LAYERNORM");
  need(!node.uses_output(1) && !node.uses_output(2), "its statistics are outputs too");
  const Shape& shape = node.shape(0);
  const Shape flat =
      flattened_at(shape, normalize_axis(node.attributes().integer("axis", -1), std::ssize(shape)));
  const auto row = [&](std::size_t input) {
    need(node.is_constant(input) && element_count(node.shape(input)) == flat[1],
         "its gain and bias are not constant");
    return node.row(node.op().input(input));
  };
  const Tiling tiling = flat[1] == shape.back() ? node.rows(0) : node.fresh_rows(flat);
  need_descriptor(tile_axes(flat, kNoAxis, kNoAxis, 1));
  const WeightsHandle gain = row(1);
  const WeightsHandle bias = node.has(2) ? row(2) : node.filled(0, gain->spec().dims);
  // An epsilon that rounds to zero would leave a constant row undefined.
  const isa::Parameters parameters{
      .gamma = node.driver().cell(1),
      .epsilon = std::max<std::uint16_t>(node.driver().cell(node.attributes().real("epsilon", 1e-5F)), 1)};
  return {.inputs = {tiling}, .outputs = {tiling}, .run = [=](DeviceCall& call) {
            // MOMENTS covers all of one E4 entry, so each row has to become an entry for a while.
            const isa::Dims dims = call.out().dims;
            const bool regroups = dims.e2 > 1;
            const TensorView x = regroups ? call.scratch({dims.e4 * dims.e2, 1, 1, dims.e1}) : call.in(0);
            const TensorView normalized = call.scratch(x.dims);
            const TensorView regrouped = regroups ? call.scratch(dims) : normalized;
            if (regroups) call.copy_rows(call.in(0), x);
            normalize_rows(call, x, normalized, parameters);
            if (regroups) call.copy_rows(normalized, regrouped);
            call.map(isa::Function::batchnorm, {regrouped, call.weights(gain), call.weights(bias)},
                     call.out());
          }};
}

}  // namespace

void add_row_rules(Rules& rules) {
  add_softmax_rules(rules);
  rules["LayerNormalization"] = {lower_layer_norm};
}

}  // namespace nnpa::lowering
