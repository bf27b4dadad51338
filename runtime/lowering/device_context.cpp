#include "nnpa/runtime/lowering/device_context.hpp"

namespace nnpa::lowering {

std::byte* DeviceContext::scratch(std::uint64_t bytes) {
  if (scratch_used_ == scratch_.size()) scratch_.emplace_back();
  const auto backing = computes_values() ? backend::Backing::memory : backend::Backing::addresses_only;
  return scratch_[scratch_used_++].reserve(*backend_, bytes, backing);
}

void DeviceContext::charge(Conversion conversion, const isa::TensorView& view,
                           std::optional<sim::Address> array) const {
  charge(conversion, conversion == Conversion::tile ? "tile" : "untile",
         host_costs_->conversion(conversion, view), view, array);
}

void DeviceContext::charge(Conversion conversion, std::string_view what, const sim::HostWork& work,
                           const isa::TensorView& view, std::optional<sim::Address> array) const {
  const bool tiles = conversion == Conversion::tile;
  const sim::Access on_host{array.value_or(sim::Address{}), array ? view.dims.elements() * sizeof(float) : 0,
                            !tiles};
  run_on_host(traces::HostActivity::layout, what, work,
              {tiles ? on_host : sim::reading(view), tiles ? sim::writing(view) : on_host});
}

driver::ConversionCounts DeviceContext::tile(const float* source, const Tiling& tiling, std::byte* target,
                                             std::optional<sim::Address> array) const {
  const isa::TensorView view = tiling.view(target);
  charge(Conversion::tile, view, array);
  return computes_values() ? write_cells(source, tiling, view, cell_format(), overflow_.saturation)
                           : driver::ConversionCounts{};
}

void DeviceContext::untile(const std::byte* source, const Tiling& tiling, float* target) const {
  charge(Conversion::untile, tiling.view(const_cast<std::byte*>(source)));
  if (computes_values()) read_cells(source, tiling, target, cell_format());
}

}  // namespace nnpa::lowering
