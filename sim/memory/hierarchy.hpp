// The cache and the DRAM that all cores and accelerators share, and the time that they cost a core.
#pragma once

#include <cstdint>
#include <span>

#include "nnpa/sim/host/work.hpp"
#include "nnpa/sim/memory/cache.hpp"
#include "nnpa/sim/memory/dram.hpp"

namespace nnpa::sim {

struct Settings;

struct Hierarchy {
  explicit Hierarchy(const Settings& settings);

  Cache cache;
  Dram dram;
};

struct HostTime {
  /// With DRAM to itself. It may be over kMostTime.
  Picoseconds alone = 0;
  std::uint64_t dram_bytes = 0;
};

/// Takes `accesses` through the cache. The work takes a fixed start, and then the slower of its arithmetic
/// and its memory traffic. Those of its bytes that `accesses` leave out are in the cache as far as they fit.
HostTime run_host_work(const Settings& settings, Cache& cache, const HostWork& work,
                       std::span<const Access> accesses);

}  // namespace nnpa::sim
