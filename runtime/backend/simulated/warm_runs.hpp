// Times each inference both as the first and as a warm one, and computes its values only once.
#pragma once

#include <functional>
#include <memory>

#include "nnpa/sim/simulator.hpp"

namespace nnpa::backend {

/// A warm inference finds in the cache what the same inference left there. A run is recorded, and is timed
/// again from the recording unless it was warm as it ran. So its times do not depend on the runs before it.
class WarmRuns {
 public:
  explicit WarmRuns(sim::Simulator& simulator) : simulator_(&simulator) {}

  /// An inference runs between these two calls, on a clock that starts at zero. It may fail, and never end.
  void begin();
  /// Returns whether the simulator's clock and counters are those of a warm inference already.
  bool end();
  /// Makes them so.
  void replay(traces::Sink* trace, const std::function<void()>& after_each_node);

  /// In place of the three above, for an inference that goes on from the last with the cache that this left.
  /// It is timed as it runs.
  void go_on(traces::Sink* trace);

  const std::shared_ptr<const sim::Recording>& recording() const { return recording_; }
  /// The time of the latest inference with an empty cache, or zero if it went on from another.
  sim::Picoseconds cold_time() const { return cold_time_; }

 private:
  sim::Simulator* simulator_;
  std::shared_ptr<const sim::Recording> recording_;
  sim::Picoseconds cold_time_ = 0;
  /// Whether the cache holds all that the recorded work uses.
  bool holds_everything_ = false;
  bool began_cold_ = false;
};

}  // namespace nnpa::backend
