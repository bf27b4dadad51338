#include "transfer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "descriptors.hpp"
#include "host_types.hpp"
#include "ztensor.hpp"

namespace nnpa::zdnn {

driver::Strides Transfer::strides() const {
  if (host.layout != ZDNN_NCHW) return driver::Strides::dense(view.dims);
  const std::int64_t pixels = std::int64_t{view.dims.e3} * view.dims.e2;
  return {pixels * view.dims.e1, view.dims.e2, 1, pixels};
}

bool Transfer::suits_device(bool saturating) const {
  // With no more elements than this for each index of E4, zDNN converts on the host.
  constexpr std::uint64_t kMostElementsForHost = 2048;
  const isa::QueryBlock& device = simulation.driver().capabilities();
  return device.functions.contains(isa::Function::transform) && host.type == FP32 &&
         host.layout != ZDNN_NCHW && host.layout != ZDNN_HWCK &&
         piece.elements() / piece.e4 > kMostElementsForHost && (saturating || piece.e1 > 2) &&
         view.dims.e4 <= device.limits().e4;
}

zdnn_status Transfer::on_device(const void* array, const isa::Parameters& parameters) const {
  const isa::TensorView generic{isa::Layout::generic, isa::DataType::float32, view.dims,
                                static_cast<std::byte*>(const_cast<void*>(array))};
  const bool to_host = parameters.transform_op == isa::TransformOp::to_float32;
  // The program has just written its array, and may free it next. So it is in the cache for this call alone.
  if (!to_host) simulation.charge_layout({}, {}, {sim::reading(generic)});
  const isa::Completion completion = simulation.driver().submit({.function = isa::Function::transform,
                                                                 .inputs = {to_host ? view : generic},
                                                                 .outputs = {to_host ? generic : view},
                                                                 .parameters = parameters});
  simulation.simulator().discard(generic.data, generic.bytes());
  return status_of(completion);
}

void Transfer::charge(sim::HostKernel kernel) const {
  const bool tiles = kernel == sim::HostKernel::tile;
  const std::uint64_t elements = view.dims.elements();
  simulation.charge_layout(
      tiles ? "tile" : "untile",
      {kernel, elements, elements * (element_bytes(host.type) + isa::cell_bytes(view.type))},
      {tiles ? sim::writing(view) : sim::reading(view)});
}

const zdnn_tensor_desc& host_descriptor(const zdnn_ztensor& tensor) {
  return *required(tensor.pre_transformed_desc, "the pre-transformed descriptor");
}

Transfer checked_transfer(Library& library, const zdnn_ztensor& tensor, const char* name) {
  const zdnn_tensor_desc& host = host_descriptor(tensor);
  isa::TensorView view = host_view(library, &tensor, name);
  const zdnn_data_layouts layout = tensor.transformed_desc->layout;
  const bool has_gates = gate_count(layout) > 0;
  isa::Dims expected = has_gates ? joined_gate_dims(host, layout) : device_dims(host);
  // Gates may have fewer rows than their tensor; the rest are zero.
  if (has_gates) expected.e2 = std::max(expected.e2, view.dims.e2);
  const bool has_gaps = has_gates || host.layout == ZDNN_4DS;
  if (has_gaps ? expected != view.dims : expected.elements() != view.dims.elements()) {
    fail_fatally(ZDNN_INVALID_SHAPE,
                 fmt::format("the pre-transformed descriptor gives {}, but the transformed one is {}",
                             to_string(expected), to_string(view.dims)));
  }
  if (host.layout == ZDNN_4DS) view.dims = {host.dim4 * host.dim3, 1, host.dim2, host.dim1};
  isa::Dims piece = has_gates ? device_dims(host) : view.dims;
  if (follows_bidirectional_layer(layout)) piece.e2 /= 2;
  return {library.simulation(), host, view, piece};
}

}  // namespace nnpa::zdnn
