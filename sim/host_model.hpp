// The time that a host core takes for a piece of work.
#pragma once

#include <cstdint>

#include "nnpa/sim/host/work.hpp"
#include "nnpa/traces/events.hpp"

namespace nnpa::sim {

struct Settings;

/// The slower of the arithmetic and the memory traffic, after a fixed start.
traces::Picoseconds host_time(const Settings& settings, const HostWork& work, std::uint64_t weight_footprint);

}  // namespace nnpa::sim
