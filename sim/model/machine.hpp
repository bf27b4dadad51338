// Cores, an arbiter, accelerators and memory in a SystemC context of their own. No SystemC shows here.
#pragma once

#include <memory>

#include "nnpa/firmware/schedule.hpp"
#include "nnpa/sim/memory/hierarchy.hpp"
#include "nnpa/sim/model/job.hpp"
#include "nnpa/sim/settings/settings.hpp"

namespace nnpa::sim {

firmware::Target firmware_target(const Settings& settings);

/// Machines may live on any threads, but only one in a process simulates at a time.
class Machine {
 public:
  /// `settings` must outlive the machine.
  Machine(const Settings& settings, int cores);
  ~Machine();
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;

  /// Runs every core to the end of the script, on a clock that starts at `start`, and returns the time then.
  /// The units report to `sink`, if there is one. What the script, the sink or a hazard check throws comes
  /// out here, and the machine is as new but for its cache.
  Picoseconds run(CoreScript& script, Picoseconds start, traces::Sink* sink);

  /// It keeps its contents from one run to the next. Scripts take the cores' own work through it.
  Hierarchy& hierarchy() { return hierarchy_; }

 private:
  struct Platform;

  const Settings& settings_;
  int cores_;
  Hierarchy hierarchy_;
  std::unique_ptr<Platform> platform_;
};

}  // namespace nnpa::sim
