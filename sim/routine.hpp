// An inference as the arbiter sees it: the turns of a core and of the accelerators that it waits for.
#pragma once

#include <vector>

#include "nnpa/sim/shared_use.hpp"

namespace nnpa::sim {

/// The core works by itself for `alone`, and then holds `accelerators` of them, each for `hold`.
struct Turn {
  Picoseconds alone = 0;
  int accelerators = 0;
  Picoseconds hold = 0;
};

using Routine = std::vector<Turn>;

/// The times are the whole model's while `cores` cores are never idle, so they include the contention for the
/// cache and DRAM. Of a long recording, the short turns are joined with their neighbours. `alone` is what
/// time_entries gives for one core.
Routine measure_routine(const Config& config, const Recording& recording, const std::vector<EntryTime>& alone,
                        int cores);

/// Without any wait for an accelerator.
Picoseconds duration_of(const Routine& routine);

}  // namespace nnpa::sim
