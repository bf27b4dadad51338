// The cores and the arbiter of a machine, with accelerators that only stay busy for a time that is known.
#pragma once

#include "nnpa/sim/model/job.hpp"
#include "nnpa/sim/settings/settings.hpp"

namespace nnpa::sim {

/// Runs every core to the end of the script, from time zero, and returns the time then. A job holds an
/// accelerator for its `activity.occupied`, and its library call is free.
Picoseconds run_with_stand_ins(Settings settings, int cores, CoreScript& script);

}  // namespace nnpa::sim
