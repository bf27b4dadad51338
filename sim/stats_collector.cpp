// From finished jobs to counters and trace events.
#include "nnpa/sim/stats_collector.hpp"

#include <algorithm>

#include "nnpa/sim/measured_domain.hpp"

namespace nnpa::sim {

void StatsCollector::host(Picoseconds now, const traces::HostEvent& event) {
  if (sink != nullptr) sink->host(now, event);
  counters.host += event.duration;
}

void StatsCollector::begin_jobs(int core, Picoseconds now, std::span<const Job> jobs) const {
  if (sink == nullptr) return;
  sink->begin_instruction(now, {core, isa::function_name(jobs[0].instruction.function), is_layout(jobs[0])});
}

Activity StatsCollector::end_jobs(int core, Picoseconds began_at, std::span<Job> jobs) {
  // The core's time goes to the job that kept it waiting, so that the counters add up to the clock.
  Job& last = *std::ranges::max_element(jobs, {}, &Job::ended_at);
  last.activity.time = last.ended_at - began_at;
  Activity all;
  for (Job& job : jobs) {
    if (&job != &last) job.activity.overhead = job.activity.waiting = 0;
    counters.by_function[isa::function_index(job.instruction.function)] += job.activity;
    all += job.activity;
  }
  const bool is_measured = !last.ran_remotely && all.waiting == 0 && all.dram_bytes == 0 &&
                           is_in_measured_domain(last.instruction, generation_);
  if (!is_measured) counters.extrapolated += all.time;

  if (sink != nullptr) {
    sink->end_instruction(last.ended_at,
                          {core, all.overhead, all.waiting, all.fp16_macs, all.s8_macs,
                           all.issued_fp16_macs + all.issued_s8_macs, all.bytes_read, all.bytes_written});
  }
  return all;
}

}  // namespace nnpa::sim
