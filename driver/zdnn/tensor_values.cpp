// The calls in which the host reads a ztensor's values for its own use: reshaping, and finding the range.
#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "library.hpp"
#include "nnpa/driver/tiling.hpp"
#include "ztensor.hpp"

namespace nnpa::zdnn {
namespace {

isa::TensorView cells_view(Library& library, const zdnn_ztensor* tensor, const char* name) {
  const isa::TensorView view = host_view(library, tensor, name);
  if (view.layout == isa::Layout::weights || view.type != isa::DataType::float16) {
    fail(ZDNN_INVALID_TYPE, fmt::format("{} must be ZDNN_DLFLOAT16", name));
  }
  return view;
}

/// In row-major order; exact.
std::vector<float> values_of(Simulation& simulation, const isa::TensorView& view, bool must_be_numbers) {
  std::vector<float> values(view.dims.elements());
  const auto counts =
      driver::untile(view, values.data(), driver::Strides::dense(view.dims), simulation.cell_format());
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
    const std::uint64_t elements = from.dims.elements();
    if (elements != to.dims.elements()) {
      fail(ZDNN_INVALID_SHAPE,
           fmt::format("{} and {} differ in size", to_string(from.dims), to_string(to.dims)));
    }

    // zDNN copies sticks when rows keep their length, and otherwise goes through a host array.
    Simulation& simulation = library.simulation();
    const bool converts = from.dims.e1 != to.dims.e1;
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
      driver::tile(values_of(simulation, from, converts).data(), driver::Strides::dense(to.dims), to,
                   simulation.cell_format(), driver::Overflow::to_ninf);
    }
    complete(library, *target);
    return ZDNN_OK;
  });
}

zdnn_status zdnn_getrange_ztensor(const zdnn_ztensor* tensor, float* min, float* max) {
  return run_operation(__func__, tensor, [&](Library& library) {
    const isa::TensorView view = cells_view(library, tensor, "the tensor");
    if (!tensor->is_transformed) fail(ZDNN_INVALID_STATE, "the tensor is not transformed");
    Simulation& simulation = library.simulation();
    simulation.charge_compute("range",
                              {sim::HostKernel::reduce, view.dims.elements(), 2 * view.dims.elements()},
                              {sim::reading(view)});
    // A scale derived from the range has to be usable in timing mode too.
    std::ranges::minmax_result<float> range{-1, 1};
    if (simulation.computes_values()) range = std::ranges::minmax(values_of(simulation, view, true));
    *required(min, "min") = std::min(-0.0F, range.min);
    *required(max, "max") = std::max(0.0F, range.max);
    return ZDNN_OK;
  });
}
