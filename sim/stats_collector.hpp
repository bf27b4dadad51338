// Books instructions and host work in the counters and the trace, for one core or for many.
#pragma once

#include <span>

#include "nnpa/sim/counters.hpp"
#include "nnpa/sim/memory/hierarchy.hpp"
#include "nnpa/sim/model/job.hpp"

namespace nnpa::sim {

inline bool is_layout(const Job& job) {
  return isa::is_in_family(job.instruction.function, isa::Family::layout);
}

inline traces::HostEvent host_event(int core, traces::HostActivity activity, std::string_view what,
                                    const HostWork& work, const HostTime& time) {
  return {core,       activity,       what, time.alone, is_matmul(work.kernel) ? work.items : 0,
          work.bytes, time.dram_bytes};
}

/// It throws ConfigError rather than let the clock or a counter overflow.
class StatsCollector {
 public:
  explicit StatsCollector(const Settings& settings) : settings_(&settings) {}

  Counters counters;
  traces::Sink* sink = nullptr;

  void reset();
  void host(Picoseconds now, const traces::HostEvent& event);
  /// Jobs that run side by side appear in the trace as one instruction.
  void begin_jobs(int core, Picoseconds now, std::span<const Job> jobs) const;
  /// Returns what the jobs did together. Of its time, overhead and waiting are those of the last to end.
  Activity end_jobs(int core, Picoseconds began_at, std::span<Job> jobs);

 private:
  void book(Picoseconds time, std::string_view work);

  const Settings* settings_;
  /// No counter of time is larger than this sum over all cores and accelerators.
  Picoseconds booked_ = 0;
};

}  // namespace nnpa::sim
