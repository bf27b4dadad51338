#include "nnpa/runtime/lowering/rules/filters.hpp"

namespace nnpa::lowering {

Filters Filters::of(const Lowering& node, bool is_transposed) {
  const Shape& weights = node.shape(1);
  need(weights.size() == 3 || weights.size() == 4, "the device convolves over one or two axes");
  return {.outputs = node.output_shape()[1],
          .inputs = node.shape(0)[1],
          .groups = node.attributes().integer("group", 1),
          .height = weights.size() == 4 ? weights[2] : 1,
          .width = weights.back(),
          .is_transposed = is_transposed};
}

Tiling tile_taps(const Shape& weights) {
  return tile_axes({weights[0], weights[1], weights[2] * weights[3]}, 2, 1, 0);
}

isa::TensorView as_kernel(isa::TensorView taps, const Shape& weights) {
  taps.layout = isa::Layout::kernel;
  taps.dims.e4 = weights[2];
  taps.dims.e3 = weights[3];
  return taps;
}

KernelPiece::KernelPiece(Lowering& node, Filters filters, ChannelRange outputs, ChannelRange inputs)
    : filters_(std::move(filters)), outputs_(outputs), inputs_(inputs) {
  const Tiling tiling = tile_axes(shape(), 3, 1, 0);
  need_descriptor(tiling);
  if (!node.is_constant(1)) return;
  ValueId source = node.op().input(1);
  if (!is_whole()) {
    const Tensor weights = node.program().elements(source);
    Hash identity = Hash().add("kernel piece").add(weights.identity()).add(filters_.taps).add(shape());
    identity.add(Ints{outputs.first, inputs.first, filters_.groups, filters_.is_transposed ? 1 : 0});
    const auto fill = [piece = *this, weights](Tensor& dense) {
      piece.gather(weights.snapshot(), dense.data<float>());
    };
    source = node.program().constant(Tensor::deferred({DType::float32, shape()}, fill, identity.value()));
  }
  constant_ = node.weights(source, tiling, isa::Layout::kernel);
}

bool KernelPiece::is_whole() const {
  return filters_.groups == 1 && !filters_.is_transposed && filters_.taps.empty() &&
         inputs_.count == filters_.inputs;
}

void KernelPiece::gather(const Tensor& weights, float* piece) const {
  const std::int64_t group_outputs = filters_.outputs / filters_.groups,
                     group_inputs = filters_.inputs / filters_.groups;
  const std::int64_t taps = filters_.height * filters_.width,
                     own_taps = element_count(std::span(weights.shape()).subspan(2));
  for (std::int64_t out = outputs_.first; out < outputs_.first + outputs_.count; ++out) {
    for (std::int64_t in = inputs_.first; in < inputs_.first + inputs_.count; ++in, piece += taps) {
      std::fill_n(piece, taps, 0.0F);
      if (out / group_outputs != in / group_inputs) continue;
      const std::int64_t filter = filters_.is_transposed ? in * group_outputs + out % group_outputs
                                                         : out * group_inputs + in % group_inputs;
      for (std::int64_t tap = 0; tap < taps; ++tap) {
        const std::int64_t own = filters_.taps.empty() ? tap : filters_.taps[tap];
        if (own >= 0) piece[tap] = weights.data<float>()[filter * own_taps + own];
      }
    }
  }
}

isa::TensorView KernelPiece::tiled(DeviceCall& call) const {
  if (constant_) return call.weights(constant_);
  DeviceContext& context = call.context();
  const std::uint64_t cells = element_count(shape());
  const float* source = context.computes_values() ? call.host_in(1).data<float>() : nullptr;
  if (!is_whole()) {
    auto* dense = reinterpret_cast<float*>(context.scratch(cells * sizeof(float)));
    context.run_on_host(traces::HostActivity::layout, "gather weights",
                        {sim::HostKernel::gather, cells, cells * sizeof(float)}, {writing(dense, cells)});
    if (context.computes_values()) gather(call.host_in(1), dense);
    source = dense;
  }
  if (context.computes_values() && context.overflow().falls_back &&
      passes::fit_in_cells({source, cells}, context.cell_format()).vanishes)
    throw RangeViolation();
  return as_kernel(call.tile(source, tile_taps(shape())), shape());
}

}  // namespace nnpa::lowering
