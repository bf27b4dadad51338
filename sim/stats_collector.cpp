// From finished jobs to counters and trace events.
#include "nnpa/sim/stats_collector.hpp"

#include <algorithm>

#include "nnpa/sim/measured_domain.hpp"
#include "nnpa/sim/memory/time_limit.hpp"
#include "nnpa/sim/settings/settings.hpp"

namespace nnpa::sim {

void StatsCollector::reset() {
  counters = {};
  booked_ = 0;
}

void StatsCollector::book(Picoseconds time, std::string_view work) {
  if (time > INT64_MAX - booked_) refuse_time(*settings_, work);
  booked_ += time;
}

void StatsCollector::host(Picoseconds now, const traces::HostEvent& event) {
  check_time(now + event.duration, *settings_, event.what);
  book(event.duration, event.what);
  if (sink != nullptr) sink->host(now, event);
  counters.host += event.duration;
  counters.host_dram_bytes += event.dram_bytes;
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
    book(std::max(job.activity.time, job.activity.occupied), isa::function_name(job.instruction.function));
    counters.by_function[isa::function_index(job.instruction.function)] += job.activity;
    all += job.activity;
  }
  const bool is_measured = last.activity.remote_executions == 0 && all.waiting == 0 && all.dram_bytes == 0 &&
                           is_in_measured_domain(last.instruction, settings_->generation);
  if (!is_measured) counters.extrapolated += all.time;

  if (sink != nullptr) {
    sink->end_instruction(last.ended_at, {core, all.overhead, all.waiting, all.fp16_macs, all.s8_macs,
                                          all.issued_fp16_macs + all.issued_s8_macs, all.bytes_read,
                                          all.bytes_written, all.dram_bytes});
  }
  return all;
}

}  // namespace nnpa::sim
