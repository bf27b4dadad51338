#include "nnpa/runtime/backend/simulated/warm_runs.hpp"

#include <algorithm>
#include <utility>

#include "nnpa/sim/counters.hpp"

namespace nnpa::backend {

void WarmRuns::begin() {
  // A replay that failed has left its sink behind, which may be gone.
  simulator_->set_trace(nullptr);
  began_cold_ = !std::exchange(holds_everything_, false);
  if (began_cold_) simulator_->empty_cache();
  simulator_->start_recording();
}

void WarmRuns::go_on(traces::Sink* trace) {
  // An inference that failed has left the recorder on.
  simulator_->stop_recording();
  simulator_->set_trace(trace);
  holds_everything_ = false;
  cold_time_ = 0;
}

bool WarmRuns::end() {
  const std::shared_ptr<const sim::Recording> last = std::exchange(recording_, simulator_->stop_recording());
  holds_everything_ = !began_cold_ && recording_ == last;
  if (holds_everything_) return true;
  if (!began_cold_) {
    simulator_->empty_cache();
    simulator_->reset();
    simulator_->replay(*recording_);
  }
  cold_time_ = simulator_->now();
  return false;
}

void WarmRuns::replay(traces::Sink* trace, const std::function<void()>& after_each_node) {
  simulator_->reset();
  simulator_->set_trace(trace);
  simulator_->replay(*recording_, after_each_node);
  simulator_->set_trace(nullptr);
  holds_everything_ = simulator_->counters().dram_bytes() == 0;
  // An empty cache has nothing to write back. A real first inference cannot count on that.
  cold_time_ = std::max(cold_time_, simulator_->now());
}

}  // namespace nnpa::backend
