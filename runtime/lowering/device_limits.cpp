#include "nnpa/runtime/lowering/device_limits.hpp"

#include <algorithm>

namespace nnpa::lowering {
namespace {

// How many of `slice` fit the bytes of a tensor. It is never none: the firmware then says what is wrong.
std::uint64_t most_slices(const isa::QueryBlock& device, const isa::TensorView& slice) {
  return std::max<std::uint64_t>(device.max_tensor_bytes / slice.bytes(), 1);
}

}  // namespace

bool entry_fits(const isa::QueryBlock& device, isa::TensorView view) {
  const isa::Dims limits = device.limits();
  view.dims.e4 = 1;
  return view.dims.e3 <= limits.e3 && view.dims.e2 <= limits.e2 && view.dims.e1 <= limits.e1 &&
         view.bytes() <= device.max_tensor_bytes;
}

std::uint32_t most_entries(const isa::QueryBlock& device, const isa::TensorView& view) {
  if (view.dims.e4 <= 1) return device.limits().e4;
  isa::TensorView entry = view;
  entry.dims.e4 = 1;
  return std::min<std::uint64_t>(most_slices(device, entry), device.limits().e4);
}

std::uint32_t most_planes(const isa::QueryBlock& device, isa::TensorView view) {
  view.dims.e4 = view.dims.e3 = 1;
  return std::min<std::uint64_t>(most_slices(device, view), device.limits().e3);
}

std::uint32_t most_rows(const isa::QueryBlock& device, std::uint64_t length, isa::DataType type) {
  const auto columns = static_cast<std::uint32_t>(std::clamp<std::uint64_t>(length, 1, device.limits().e1));
  const std::uint64_t pages = most_slices(device, {.type = type, .dims = {1, 1, 1, columns}});
  return std::min<std::uint64_t>(pages * isa::kSticksPerPage, device.limits().e2);
}

std::uint32_t most_columns(const isa::QueryBlock& device, isa::TensorView view) {
  view.dims.e4 = 1;
  view.dims.e1 = isa::kStickCells;
  return std::min<std::uint64_t>(most_slices(device, view) * isa::kStickCells, device.limits().e1);
}

std::uint32_t even_step(std::uint64_t total, std::uint64_t most, std::uint64_t unit) {
  if (total <= most) return total;
  if (most < unit) unit = 1;
  const std::uint64_t parts = isa::ceil_div(total, most / unit * unit);
  return isa::round_up(isa::ceil_div(total, parts), unit);
}

}  // namespace nnpa::lowering
