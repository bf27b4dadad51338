#include "nnpa/sim/batching.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "nnpa/sim/arrivals.hpp"
#include "nnpa/sim/memory/time_limit.hpp"
#include "nnpa/sim/model/stand_ins.hpp"

namespace nnpa::sim {
namespace {

class BatchScript final : public CoreScript {
 public:
  /// At an infinite rate all requests are there from the start.
  BatchScript(const Settings& settings, const BatchServer& server, double rate, std::uint64_t requests,
              std::uint64_t seed)
      : settings_(settings),
        server_(server),
        arrivals_(rate, seed),
        longest_gap_(static_cast<double>(duration_of(server.routines.rbegin()->second) * server.cores +
                                         server.timeout) *
                     kIdleBatches),
        cores_(server.cores),
        latencies_(requests) {
    for (Cursor& cursor : cores_) cursor.jobs.resize(settings.accelerators);
  }

  bool next(int core, Picoseconds now, Task& task) override {
    Cursor& cursor = cores_[core];
    if (cursor.routine == nullptr || cursor.turn == cursor.routine->size()) {
      for (std::size_t i = 0; i < cursor.arrivals.size() && cursor.first + i < latencies_.size(); ++i)
        latencies_[cursor.first + i] = static_cast<float>(traces::to_seconds(now - cursor.arrivals[i]));
      if (taken_ >= latencies_.size()) return false;
      task.delay = take_batch(cursor, now) - now;
    }
    const Turn& turn = (*cursor.routine)[cursor.turn++];
    task.delay += turn.alone;
    task.jobs = std::span(cursor.jobs).first(turn.accelerators);
    for (Job& job : task.jobs) job.activity.occupied = turn.hold;
    return true;
  }

  std::vector<float>& latencies() { return latencies_; }

 private:
  /// By then the machine is idle, so a longer gap would change no latency and could overflow the clock.
  static constexpr double kIdleBatches = 50;

  struct Cursor {
    const Routine* routine = nullptr;
    std::size_t turn = 0;
    /// The number of the batch's first request, and when each arrived.
    std::uint64_t first = 0;
    std::vector<Picoseconds> arrivals;
    std::vector<Job> jobs;
  };

  /// Returns when the batch starts. Cores take batches in the order in which they became free, so this one
  /// may claim requests that are still to come.
  Picoseconds take_batch(Cursor& cursor, Picoseconds now) {
    check_time(now, settings_, "a queue of requests");
    while (std::ssize(coming_) < server_.batch())
      coming_.push_back(last_arrival_ += std::llround(std::min(arrivals_.gap(), longest_gap_)));
    const Picoseconds start = std::max(now, std::min(coming_.back(), coming_.front() + server_.timeout));
    const auto end = std::ranges::upper_bound(coming_, start);
    cursor.arrivals.assign(coming_.begin(), end);
    coming_.erase(coming_.begin(), end);
    cursor.first = std::exchange(taken_, taken_ + cursor.arrivals.size());
    cursor.routine = &server_.routines.lower_bound(std::ssize(cursor.arrivals))->second;
    cursor.turn = 0;
    return start;
  }

  const Settings& settings_;
  const BatchServer& server_;
  PoissonArrivals arrivals_;
  double longest_gap_;
  std::vector<Cursor> cores_;
  /// The arrivals of the next batch, were it full.
  std::deque<Picoseconds> coming_;
  Picoseconds last_arrival_ = 0;
  std::uint64_t taken_ = 0;
  std::vector<float> latencies_;
};

}  // namespace

std::vector<float> serve_in_batches(const Config& config, const BatchServer& server, double arrival_rate,
                                    std::uint64_t requests, std::uint64_t seed) {
  const std::uint64_t uncounted = requests / 20;
  BatchScript script(config.settings(), server, arrival_rate, uncounted + requests, seed);
  run_with_stand_ins(config.settings(), server.cores, script);
  return {script.latencies().begin() + static_cast<std::ptrdiff_t>(uncounted), script.latencies().end()};
}

double saturation_rate(const Config& config, const BatchServer& server) {
  constexpr std::uint64_t kRounds = 200;
  const std::uint64_t requests = kRounds * server.cores * server.batch();
  BatchScript script(config.settings(), server, HUGE_VAL, requests, 0);
  return static_cast<double>(requests) /
         traces::to_seconds(run_with_stand_ins(config.settings(), server.cores, script));
}

}  // namespace nnpa::sim
