// A roofline for the host core.
#include "nnpa/sim/memory/hierarchy.hpp"

#include <algorithm>
#include <cmath>

#include "nnpa/sim/memory/time_limit.hpp"
#include "nnpa/sim/settings/settings.hpp"

namespace nnpa::sim {
namespace {

/// A chip's DRAM can keep its fastest user busy.
double shared_dram_gbps(const Settings& settings) {
  return std::max(settings.memory.dram_gbps, settings.host.dram_gbps) *
         (1 + settings.memory.dram_chip_gain * static_cast<double>(settings.accelerators - 1));
}

/// A kernel goes through its operands side by side. That matters only if they take much of the cache.
Traffic access_in_step(Cache& cache, std::span<const Access> accesses) {
  constexpr std::uint64_t kSlicesOfCache = 16, kMostSlices = 64;
  std::uint64_t bytes = 0;
  for (const Access& access : accesses) bytes += access.bytes;
  const std::uint64_t slices =
      std::clamp<std::uint64_t>(bytes / (cache.capacity() / kSlicesOfCache + 1), 1, kMostSlices);
  Traffic traffic;
  for (std::uint64_t slice = 0; slice < slices; ++slice) {
    for (const Access& whole : accesses) {
      const std::uint64_t step = isa::ceil_div(whole.bytes, slices);
      const std::uint64_t begin = std::min(slice * step, whole.bytes);
      traffic += cache.access(
          {whole.address + begin, std::min(step, whole.bytes - begin), whole.is_write, whole.density});
    }
  }
  return traffic;
}

}  // namespace

Hierarchy::Hierarchy(const Settings& settings)
    : cache(settings.memory.cache_bytes), dram(shared_dram_gbps(settings)) {}

HostTime run_host_work(const Settings& settings, Cache& cache, const HostWork& work,
                       std::span<const Access> accesses) {
  Traffic traffic = access_in_step(cache, accesses);
  if (work.kernel == HostKernel::none) return {};

  const auto bytes = static_cast<double>(work.bytes);
  double unnamed = bytes;
  for (const Access& access : accesses) unnamed -= static_cast<double>(access.bytes) * access.density;
  traffic.fetched += std::max(unnamed - static_cast<double>(cache.capacity()), 0.0);

  const auto& host = settings.host;
  const double memory_ns = std::max(bytes - traffic.total(), 0.0) / host.cache_gbps +
                           traffic.total() / std::min(host.dram_gbps, host.cache_gbps);
  const double compute_ns =
      static_cast<double>(work.items) * host.item_ps[static_cast<std::size_t>(work.kernel)] / 1e3;
  return {from_nanoseconds(host.call_ns + std::max(compute_ns, memory_ns)),
          static_cast<std::uint64_t>(std::round(traffic.total()))};
}

}  // namespace nnpa::sim
