// Plays a recording on every core of a machine, request after request.
#include "nnpa/sim/shared_use.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "nnpa/sim/arrivals.hpp"
#include "nnpa/sim/model/machine.hpp"
#include "nnpa/sim/recording.hpp"
#include "nnpa/sim/stats_collector.hpp"

namespace nnpa::sim {
namespace {

using PlayedEntry = Recording::Entry;

/// Cores share what a request only reads, such as weights. Each has its own copy of what a request writes.
class PrivateBuffers {
 public:
  explicit PrivateBuffers(const Recording& recording) {
    for (const PlayedEntry& entry : recording.distinct) {
      for (const Access& access : entry.accesses) note(access);
      for (const Recording::Call& call : entry.calls) {
        for (std::size_t i = 0; i < call.addresses.size(); ++i)
          note(whole_operand(call.instruction, call.addresses, i));
      }
    }
  }

  Address for_core(const Access& access, int core) const {
    // Spaces are small numbers or hashes, so a large odd multiple of the core leads to one that is unused.
    constexpr std::uint64_t kStride = 0x9E3779B97F4A7C15;
    const bool is_shared = written_.absent(access) == access.bytes;
    return {access.address.space + (is_shared ? 0 : kStride * core), access.address.offset};
  }

 private:
  void note(const Access& access) {
    if (access.is_write) written_.access(access);
  }

  /// A cache that never evicts is a set of ranges.
  Cache written_{UINT64_MAX};
};

class Server final : public CoreScript {
 public:
  Server(const Recording& recording, const Load& load, const Settings& settings, Hierarchy& hierarchy,
         StatsCollector& stats)
      : recording_(recording),
        buffers_(recording),
        load_(load),
        settings_(settings),
        hierarchy_(hierarchy),
        stats_(stats),
        cores_(load.cores),
        arrivals_(load.arrival_rate, load.seed),
        entry_sums_(recording.size()) {}

  bool next(int core, Picoseconds now, Task& task) override {
    Cursor& cursor = cores_[core];
    if (!cursor.jobs.empty()) {
      const Activity done = stats_.end_jobs(core, cursor.jobs_began_at, cursor.jobs);
      EntryTime& sums = entry_sums_[cursor.entry - 1];
      sums.elapsed += static_cast<double>(done.time);
      sums.held += static_cast<double>(done.occupied);
      sums.executions += static_cast<double>(done.executions);
    }
    cursor.jobs.clear();

    while (cursor.is_serving && cursor.entry < recording_.size()) {
      if (play(recording_[cursor.entry++], core, now, task)) return true;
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
  const std::vector<EntryTime>& entry_sums() const { return entry_sums_; }

 private:
  struct Cursor {
    bool is_serving = false;
    std::size_t entry = 0;
    Picoseconds arrival = 0, jobs_began_at = 0;
    std::vector<Job> jobs;
  };

  /// Returns when the next request arrives, or arrived.
  Picoseconds take_request(Picoseconds now) {
    if (taken_++ == 0 || load_.arrival_rate == 0) return now;
    last_arrival_ += std::llround(arrivals_.gap());
    return last_arrival_;
  }

  /// Returns whether it gave the core a task.
  bool play(const PlayedEntry& entry, int core, Picoseconds now, Task& task) {
    switch (entry.kind) {
      case PlayedEntry::Kind::begin_node:
        if (stats_.sink != nullptr) stats_.sink->begin_node(now, {core, entry.name, entry.op});
        return false;
      case PlayedEntry::Kind::end_node:
        if (stats_.sink != nullptr) stats_.sink->end_node(now, core);
        return false;
      case PlayedEntry::Kind::host: return play_host(entry, core, now, task);
      default: return play_jobs(entry, core, now, task);
    }
  }

  bool play_host(const PlayedEntry& entry, int core, Picoseconds now, Task& task) {
    accesses_ = entry.accesses;
    for (Access& access : accesses_) access.address = buffers_.for_core(access, core);
    const HostTime time = run_host_work(settings_, hierarchy_.cache, entry.work, accesses_);
    if (entry.work.kernel == HostKernel::none) return false;
    traces::HostEvent event = host_event(core, entry.activity, entry.name, entry.work, time);
    task.delay = event.duration =
        hierarchy_.dram.carry(now, time.alone, static_cast<double>(time.dram_bytes));
    stats_.host(now, event);
    entry_sums_[cores_[core].entry - 1].elapsed += static_cast<double>(event.duration);
    return true;
  }

  bool play_jobs(const PlayedEntry& entry, int core, Picoseconds now, Task& task) {
    Cursor& cursor = cores_[core];
    for (const Recording::Call& call : entry.calls) {
      OperandAddresses& own = cursor.jobs.emplace_back(call.job()).footprint.addresses;
      for (std::size_t i = 0; i < own.size(); ++i)
        own[i] = buffers_.for_core(whole_operand(call.instruction, call.addresses, i), core);
    }
    cursor.jobs_began_at = now;
    stats_.begin_jobs(core, now, cursor.jobs);
    task.jobs = cursor.jobs;
    return true;
  }

  const Recording& recording_;
  const PrivateBuffers buffers_;
  const Load load_;
  const Settings& settings_;
  Hierarchy& hierarchy_;
  StatsCollector& stats_;
  std::vector<Cursor> cores_;
  std::vector<Access> accesses_;
  PoissonArrivals arrivals_;
  std::vector<EntryTime> entry_sums_;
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

/// A few requests for each core show what they manage when they are never idle.
Load closed_loop(int cores) {
  constexpr std::uint64_t kRounds = 4;
  return {.cores = cores, .requests = kRounds * cores};
}

class WarmMachine {
 public:
  /// A request on each core that will be used warms the cache, and is not counted.
  WarmMachine(const Config& config, const Recording& recording, const Load& load)
      : settings_(config.settings()), recording_(recording), machine_(settings_, load.cores) {
    Server first =
        server({.cores = load.cores, .requests = std::min<std::uint64_t>(load.cores, load.requests)});
    run(first);
  }

  Server server(const Load& load) { return {recording_, load, settings_, machine_.hierarchy(), stats_}; }
  Picoseconds run(Server& server, traces::Sink* sink = nullptr) {
    stats_.reset();
    stats_.sink = sink;
    return machine_.run(server, 0, sink);
  }
  const Counters& counters() const { return stats_.counters; }

 private:
  const Settings& settings_;
  const Recording& recording_;
  Machine machine_;
  StatsCollector stats_{settings_};
};

}  // namespace

std::vector<EntryTime> time_entries(const Config& config, const Recording& recording, int cores) {
  const Load load = closed_loop(cores);
  check_load(load);
  WarmMachine machine(config, recording, load);
  Server server = machine.server(load);
  machine.run(server);
  std::vector<EntryTime> times = server.entry_sums();
  const auto requests = static_cast<double>(load.requests);
  for (EntryTime& time : times)
    time = {time.elapsed / requests, time.held / requests, time.executions / requests};
  return times;
}

Service serve(const Config& config, const Recording& recording, const Load& load, traces::Sink* sink) {
  check_load(load);
  WarmMachine machine(config, recording, load);
  Server server = machine.server(load);
  Service service{.duration = machine.run(server, sink), .counters = machine.counters()};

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

  service.saturation_rate = service.requests_per_second;
  if (load.arrival_rate != 0) {
    const Load busy = closed_loop(load.cores);
    Server tireless = machine.server(busy);
    service.saturation_rate = static_cast<double>(busy.requests) / traces::to_seconds(machine.run(tireless));
  }
  return service;
}

}  // namespace nnpa::sim
