// Many cores serve requests, and contend for the accelerators in simulated time.
#pragma once

#include <cstdint>
#include <vector>

#include "nnpa/sim/counters.hpp"
#include "nnpa/sim/settings/config.hpp"

namespace nnpa::sim {

struct Recording;

struct Load {
  static constexpr int kMaxCores = 256;
  static constexpr std::uint64_t kMaxRequests = 10'000'000;

  int cores = 1;
  std::uint64_t requests = 1;
  /// Requests a second, arriving as a Poisson process at one queue for all cores. Zero is a closed loop: a
  /// core takes a new request as soon as it has served one.
  double arrival_rate = 0;
  std::uint64_t seed = 0;
};

struct Service {
  /// From the first arrival to the end of the last request.
  Picoseconds duration = 0;
  double requests_per_second = 0;
  /// From a request's arrival to its end. Percentiles are by nearest rank.
  Picoseconds mean_latency = 0, p50_latency = 0, p99_latency = 0, max_latency = 0;
  /// Means for a request: waiting for an accelerator, and before that for a free core.
  Picoseconds mean_waiting = 0, mean_queueing = 0;
  /// The share of the duration for which the accelerators were held, from 0 to 1.
  double utilisation = 0;
  /// Of all requests together.
  Counters counters;
  /// The requests a second that the cores serve when they are never idle. More than that is overload.
  double saturation_rate = 0;
};

/// Each request does what Simulator::stop_recording returned; no tensor is touched. The cache starts warm.
/// Events start at time zero and go to `sink`, which the caller begins, with Header::cores set, and finishes
/// at Service::duration. Throws ConfigError for a load that is out of range.
Service serve(const Config& config, const Recording& recording, const Load& load,
              traces::Sink* sink = nullptr);

/// The means over requests for one entry of a recording.
struct EntryTime {
  /// As its core sees it, and for how long its instructions hold accelerators.
  double elapsed = 0, held = 0;
  /// More than one for each instruction if they yield.
  double executions = 0;
};

/// The picoseconds of each entry while `cores` cores are never idle.
std::vector<EntryTime> time_entries(const Config& config, const Recording& recording, int cores);

}  // namespace nnpa::sim
