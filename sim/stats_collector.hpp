// Books instructions and host work in the counters and the trace, for one core or for many.
#pragma once

#include <span>

#include "nnpa/sim/counters.hpp"
#include "nnpa/sim/model/job.hpp"

namespace nnpa::sim {

inline bool is_layout(const Job& job) {
  return isa::is_in_family(job.instruction.function, isa::Family::layout);
}

class StatsCollector {
 public:
  explicit StatsCollector(isa::Generation generation) : generation_(generation) {}

  Counters counters;
  traces::Sink* sink = nullptr;

  void host(Picoseconds now, const traces::HostEvent& event);
  /// Jobs that run side by side appear in the trace as one instruction.
  void begin_jobs(int core, Picoseconds now, std::span<const Job> jobs) const;
  /// Returns what the jobs did together. Of its time, overhead and waiting are those of the last to end.
  Activity end_jobs(int core, Picoseconds began_at, std::span<Job> jobs);

 private:
  isa::Generation generation_;
};

}  // namespace nnpa::sim
