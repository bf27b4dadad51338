// The calls in which the host reads a ztensor's values for its own use: reshaping, and finding the range.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "library.hpp"
#include "nnpa/driver/tiling.hpp"
#include "transfer.hpp"
#include "ztensor.hpp"

namespace nnpa::zdnn {
namespace {

isa::TensorView cells_view(Library& library, const zdnn_ztensor* tensor, const char* name) {
  const isa::TensorView view = host_view(library, tensor, name);
  if (view.type != isa::DataType::float16) {
    fail(ZDNN_INVALID_TYPE, fmt::format("{} must be ZDNN_DLFLOAT16", name));
  }
  return view;
}

/// The cells that hold a tensor's elements, and where each element is in an array.
struct Elements {
  isa::TensorView view;
  driver::Strides strides;

  /// In the order of the device's dimensions.
  static Elements as_tiled(const isa::TensorView& view) { return {view, driver::Strides::dense(view.dims)}; }

  /// In the order of the host's layout.
  static Elements as_on_host(Library& library, const zdnn_ztensor& tensor, const char* name) {
    if (tensor.pre_transformed_desc == nullptr) return as_tiled(host_view(library, &tensor, name));
    const Transfer transfer = checked_transfer(library, tensor, name);
    return {transfer.view, transfer.strides()};
  }
};

/// Exact.
std::vector<float> values_of(Simulation& simulation, const Elements& elements, bool must_be_numbers) {
  std::vector<float> values(elements.view.dims.elements());
  const auto counts =
      driver::untile(elements.view, values.data(), elements.strides, simulation.cell_format());
  if (must_be_numbers && counts.non_finite > 0)
    fail_on_bad_values(ZDNN_CONVERT_FAILURE, fmt::format("{} of the cells hold NINF", counts.non_finite));
  return values;
}

}  // namespace
}  // namespace nnpa::zdnn

using namespace nnpa;
using namespace nnpa::zdnn;

zdnn_status zdnn_reshape_ztensor(const zdnn_ztensor* source, zdnn_ztensor* target) {
  return run_operation(__func__, target, [&](Library& library) {
    const zdnn_data_layouts layout = valid_descriptor(library, source, "the source").layout;
    if (layout != valid_descriptor(library, target, "the target").layout ||
        (layout != ZDNN_NHWC && layout != ZDNN_HWCK)) {
      fail(ZDNN_INVALID_LAYOUT, "the tensors must both be ZDNN_NHWC or both ZDNN_HWCK");
    }
    if (!source->is_transformed) fail(ZDNN_INVALID_STATE, "the source is not transformed");
    if (target->is_transformed) fail(ZDNN_INVALID_STATE, "the target is transformed already; reset it first");
    const isa::TensorView from = cells_view(library, source, "the source");
    const isa::TensorView to = cells_view(library, target, "the target");
    Elements given = Elements::as_on_host(library, *source, "the source");
    Elements wanted = Elements::as_on_host(library, *target, "the target");
    const std::uint64_t elements = given.view.dims.elements();
    if (elements != wanted.view.dims.elements()) {
      fail(ZDNN_INVALID_SHAPE, fmt::format("the source has {} elements, and the target {}", elements,
                                           wanted.view.dims.elements()));
    }

    // zDNN copies sticks when rows keep their length, and otherwise goes through a host array.
    Simulation& simulation = library.simulation();
    const bool converts = from.dims.e1 != to.dims.e1 || from.dims.elements() != to.dims.elements();
    if (!converts) {
      given = Elements::as_tiled(from);
      wanted = Elements::as_tiled(to);
    }
    if (converts && layout == ZDNN_HWCK) fail(ZDNN_INVALID_FORMAT, "a kernel must keep its dim1");
    if (converts) {
      simulation.charge_layout("untile", {sim::HostKernel::untile, elements, 6 * elements},
                               {sim::reading(from)});
      simulation.charge_layout("tile", {sim::HostKernel::tile, elements, 6 * elements}, {sim::writing(to)});
    } else {
      simulation.charge_layout("copy", {sim::HostKernel::copy, 2 * elements, 4 * elements},
                               {sim::reading(from), sim::writing(to)});
    }
    if (simulation.computes_values()) {
      const std::vector<float> values = values_of(simulation, given, converts);
      // The gap between two directions is real input to the next layer.
      if (wanted.view.dims != to.dims) std::memset(to.data, 0, to.bytes());
      driver::tile(values.data(), wanted.strides, wanted.view, simulation.cell_format(),
                   driver::Overflow::to_ninf);
    }
    complete(library, *target);
    return ZDNN_OK;
  });
}

zdnn_status zdnn_getrange_ztensor(const zdnn_ztensor* tensor, float* min, float* max) {
  return run_operation(__func__, tensor, [&](Library& library) {
    const zdnn_tensor_desc& desc = valid_descriptor(library, tensor, "the tensor");
    if (!tensor->is_transformed) fail(ZDNN_INVALID_STATE, "the tensor is not transformed");
    if (desc.layout != ZDNN_NHWC) fail(ZDNN_INVALID_LAYOUT, "the transformed layout must be ZDNN_NHWC");
    if (desc.format != ZDNN_FORMAT_4DFEATURE) fail(ZDNN_INVALID_FORMAT, "only a feature tensor has a range");
    const isa::TensorView view = cells_view(library, tensor, "the tensor");
    Simulation& simulation = library.simulation();
    simulation.charge_compute("range",
                              {sim::HostKernel::reduce, view.dims.elements(), 2 * view.dims.elements()},
                              {sim::reading(view)});
    // A scale derived from the range has to be usable in timing mode too.
    std::ranges::minmax_result<float> range{-1, 1};
    if (simulation.computes_values())
      range = std::ranges::minmax(values_of(simulation, Elements::as_tiled(view), true));
    *required(min, "min") = std::min(-0.0F, range.min);
    *required(max, "max") = std::max(0.0F, range.max);
    return ZDNN_OK;
  });
}
