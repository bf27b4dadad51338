// The counters under the names that Linux gives those of real hardware.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "nnpa/sim/counters.hpp"

namespace nnpa::sim {

/// Each name is one that `perf stat -e` takes on that generation of machine, such as "pai_ext/NNPA_ADD/".
std::vector<std::pair<std::string, std::uint64_t>> perf_events(const Config& config,
                                                               const Counters& counters);

}  // namespace nnpa::sim
