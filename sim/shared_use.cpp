// Plays a recording on every core of a machine, request after request.
#include "nnpa/sim/shared_use.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "nnpa/sim/model/machine.hpp"
#include "nnpa/sim/recording.hpp"
#include "nnpa/sim/stats_collector.hpp"

namespace nnpa::sim {
namespace {

class Server final : public CoreScript {
 public:
  Server(const Recording& recording, const Load& load, StatsCollector& stats)
      : recording_(recording), load_(load), stats_(stats), cores_(load.cores), random_(load.seed) {}

  bool next(int core, Picoseconds now, Task& task) override {
    Cursor& cursor = cores_[core];
    if (!cursor.jobs.empty()) stats_.end_jobs(core, cursor.jobs_began_at, cursor.jobs);
    cursor.jobs.clear();

    while (cursor.is_serving && cursor.entry < recording_.entries.size()) {
      const auto start = [&](const auto& entry) { return play(entry, core, now, task); };
      if (std::visit(start, recording_.entries[cursor.entry++])) return true;
    }
    if (cursor.is_serving) latencies_.push_back(now - cursor.arrival);
    if (taken_ == load_.requests) return false;

    cursor.is_serving = true;
    cursor.entry = 0;
    cursor.arrival = take_request(now);
    task.delay = std::max<Picoseconds>(cursor.arrival - now, 0);
    queueing_ += static_cast<double>(std::max<Picoseconds>(now - cursor.arrival, 0));
    return true;
  }

  std::vector<Picoseconds>& latencies() { return latencies_; }
  double queueing() const { return queueing_; }

 private:
  struct Cursor {
    bool is_serving = false;
    std::size_t entry = 0;
    Picoseconds arrival = 0, jobs_began_at = 0;
    Recording::Jobs jobs;
  };

  /// Returns when the next request arrives, or arrived.
  Picoseconds take_request(Picoseconds now) {
    if (taken_++ == 0 || load_.arrival_rate == 0) return now;
    // The standard's distributions differ between libraries; its engines do not.
    const double uniform = static_cast<double>(random_() >> 11) * 0x1p-53;
    last_arrival_ += std::llround(-std::log1p(-uniform) / load_.arrival_rate * 1e12);
    return last_arrival_;
  }

  // Each returns whether it gave the core a task.
  bool play(const Recording::BeginNode& node, int core, Picoseconds now, Task& /*task*/) const {
    if (stats_.sink != nullptr) stats_.sink->begin_node(now, {core, node.name, node.op});
    return false;
  }
  bool play(const Recording::EndNode& /*node*/, int core, Picoseconds now, Task& /*task*/) const {
    if (stats_.sink != nullptr) stats_.sink->end_node(now, core);
    return false;
  }
  bool play(const Recording::Host& host, int core, Picoseconds now, Task& task) const {
    traces::HostEvent event = host.event;
    event.core = core;
    event.what = host.what;
    stats_.host(now, event);
    task.delay = event.duration;
    return true;
  }
  bool play(const Recording::Jobs& jobs, int core, Picoseconds now, Task& task) {
    Cursor& cursor = cores_[core];
    cursor.jobs = jobs;
    cursor.jobs_began_at = now;
    stats_.begin_jobs(core, now, jobs);
    task.jobs = cursor.jobs;
    return true;
  }

  const Recording& recording_;
  const Load& load_;
  StatsCollector& stats_;
  std::vector<Cursor> cores_;
  std::mt19937_64 random_;
  std::uint64_t taken_ = 0;
  Picoseconds last_arrival_ = 0;
  std::vector<Picoseconds> latencies_;
  double queueing_ = 0;
};

void check_load(const Load& load) {
  // Even if every gap were the longest that can be drawn, the clock would not overflow.
  constexpr double kMaxSeconds = 1e5;
  if (load.cores < 1 || load.cores > Load::kMaxCores) {
    throw ConfigError(
        fmt::format("the number of cores must be from 1 to {}, not {}", Load::kMaxCores, load.cores));
  }
  if (load.requests < 1 || load.requests > Load::kMaxRequests) {
    throw ConfigError(fmt::format("the number of requests must be from 1 to {}, not {}", Load::kMaxRequests,
                                  load.requests));
  }
  const double least_rate = static_cast<double>(load.requests) / kMaxSeconds;
  if (load.arrival_rate != 0 && !(load.arrival_rate >= least_rate)) {
    throw ConfigError(fmt::format("the arrival rate for {} requests must be at least {} a second, not {}",
                                  load.requests, least_rate, load.arrival_rate));
  }
}

}  // namespace

Service serve(const Config& config, const Recording& recording, const Load& load, traces::Sink* sink) {
  check_load(load);
  StatsCollector stats(config.settings().generation);
  stats.sink = sink;
  Server server(recording, load, stats);
  Service service{.duration = Machine(config.settings(), load.cores).run(server, 0, sink),
                  .counters = stats.counters};

  std::vector<Picoseconds>& latencies = server.latencies();
  std::ranges::sort(latencies);
  const auto requests = static_cast<double>(load.requests);
  const auto percentile = [&](std::uint64_t percent) {
    return latencies[isa::ceil_div(percent * latencies.size(), 100) - 1];
  };
  double latency_sum = 0;
  for (const Picoseconds latency : latencies) latency_sum += static_cast<double>(latency);
  service.mean_latency = std::llround(latency_sum / requests);
  service.p50_latency = percentile(50);
  service.p99_latency = percentile(99);
  service.max_latency = latencies.back();

  const Activity all = service.counters.total();
  service.mean_waiting = std::llround(static_cast<double>(all.waiting) / requests);
  service.mean_queueing = std::llround(server.queueing() / requests);
  if (service.duration != 0) {
    service.requests_per_second = requests / traces::to_seconds(service.duration);
    service.utilisation =
        static_cast<double>(all.occupied) / static_cast<double>(service.duration) / config.accelerators();
  }
  return service;
}

}  // namespace nnpa::sim
