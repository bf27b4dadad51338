// What a core asks of the accelerators, and what drives a core.
#pragma once

#include <span>

#include "nnpa/firmware/progress.hpp"
#include "nnpa/sim/activity/activity.hpp"
#include "nnpa/sim/memory/footprint.hpp"

namespace nnpa::sim {

/// A validated instruction on its way through the model.
struct Job {
  isa::Instruction instruction;
  Footprint footprint;
  /// Lockstep: the units move and compute the data.
  bool moves_data = false;

  /// The model updates these.
  firmware::Progress progress;
  Activity activity;
  Picoseconds requested_at = 0, ended_at = 0;
};

struct Task {
  /// The core works by itself for this long, and then issues the jobs, if any, side by side.
  Picoseconds delay = 0;
  std::span<Job> jobs;
  /// Whether the core repeats a job that ends with condition code 3.
  bool repeats = true;
};

class CoreScript {
 public:
  virtual ~CoreScript() = default;

  /// Called at the start and as each task ends. Returns false when the core has no more to do.
  virtual bool next(int core, Picoseconds now, Task& task) = 0;
};

}  // namespace nnpa::sim
