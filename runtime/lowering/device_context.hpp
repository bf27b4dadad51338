// What a step of a plan runs with: a backend, the driver for it, and scratch memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "nnpa/driver/driver.hpp"
#include "nnpa/runtime/lowering/arena.hpp"
#include "nnpa/runtime/lowering/conversion.hpp"
#include "nnpa/runtime/lowering/host_costs.hpp"
#include "nnpa/runtime/lowering/overflow.hpp"

namespace nnpa::lowering {

/// On a backend that computes no values, it charges for the same work and touches no memory.
class DeviceContext {
 public:
  /// Both must outlive the context.
  DeviceContext(backend::Backend& backend, const HostCosts& host_costs, OverflowPolicy overflow = {})
      : backend_(&backend),
        host_costs_(&host_costs),
        overflow_(overflow),
        heedless_(backend),
        driver_(overflow.falls_back ? static_cast<isa::Device&>(backend) : heedless_) {}
  DeviceContext(const DeviceContext&) = delete;
  DeviceContext& operator=(const DeviceContext&) = delete;

  backend::Backend& backend() const { return *backend_; }
  const HostCosts& host_costs() const { return *host_costs_; }
  driver::Driver& driver() { return driver_; }
  isa::CellFormat cell_format() const { return driver_.extensions().cell_format; }
  const OverflowPolicy& overflow() const { return overflow_; }
  /// The range violations that were ignored since the last call.
  std::uint64_t take_ignored_violations() { return heedless_.take_violations(); }
  bool computes_values() const { return backend_->computes_values(); }

  /// `accesses` are the tiled tensors that the work reads and writes. Other data is taken to be in the cache.
  void run_on_host(traces::HostActivity activity, std::string_view what, const sim::HostWork& work,
                   std::initializer_list<sim::Access> accesses = {}) const {
    backend_->run_on_host(activity, what, work, accesses);
  }

  /// A buffer that is the caller's until release_scratch. A warm run finds them all allocated.
  std::byte* scratch(std::uint64_t bytes);
  void release_scratch() { scratch_used_ = 0; }

  /// These convert an array, and charge the conversion as layout time.
  driver::ConversionCounts tile(const float* source, const Tiling& tiling, std::byte* target,
                                std::optional<sim::Address> array = {}) const;
  void untile(const std::byte* source, const Tiling& tiling, float* target) const;
  /// Charges for a conversion that the caller does itself. `array` is where the host's array lies in
  /// simulated memory; without it, the array is taken to be in the cache.
  void charge(Conversion conversion, const isa::TensorView& view,
              std::optional<sim::Address> array = {}) const;
  /// The same, if the caller also knows the work and its name.
  void charge(Conversion conversion, std::string_view what, const sim::HostWork& work,
              const isa::TensorView& view, std::optional<sim::Address> array) const;

 private:
  backend::Backend* backend_;
  const HostCosts* host_costs_;
  OverflowPolicy overflow_;
  HeedlessDevice heedless_;
  driver::Driver driver_;
  std::vector<Arena> scratch_;
  std::size_t scratch_used_ = 0;
};

}  // namespace nnpa::lowering
