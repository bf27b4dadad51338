// A roofline for the host core.
#include "nnpa/sim/host_model.hpp"

#include <algorithm>
#include <cmath>

#include "nnpa/sim/settings/settings.hpp"

namespace nnpa::sim {

traces::Picoseconds host_time(const Settings& settings, const HostWork& work,
                              std::uint64_t weight_footprint) {
  if (work.kernel == HostKernel::none) return 0;
  const auto& host = settings.host;
  const auto bytes = static_cast<double>(work.bytes);
  const auto weight_bytes = static_cast<double>(std::min(work.weight_bytes, work.bytes));
  const double dram_bytes = weight_bytes * settings.dram_share(std::max(weight_footprint, work.bytes)) +
                            (bytes - weight_bytes) * settings.dram_share(work.bytes);
  const double memory_ns =
      (bytes - dram_bytes) / host.cache_gbps + dram_bytes / std::min(host.dram_gbps, host.cache_gbps);
  const double compute_ps =
      static_cast<double>(work.items) * host.item_ps[static_cast<std::size_t>(work.kernel)];
  // The ceiling, a quarter of an hour, keeps sums of absurd prices from overflowing.
  return std::llround(std::min(1e3 * host.call_ns + std::max(compute_ps, 1e3 * memory_ns), 1e15));
}

}  // namespace nnpa::sim
