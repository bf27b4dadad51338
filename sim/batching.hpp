// Requests arrive singly, wait to fill a batch, and are served by cores that contend for the accelerators.
#pragma once

#include <map>
#include <vector>

#include "nnpa/sim/routine.hpp"

namespace nnpa::sim {

/// A free core takes a batch as soon as it is full, or its oldest request has waited for `timeout`.
struct BatchServer {
  int cores = 1;
  /// By batch size. The largest is a full batch, and any other is padded to the smallest that holds it.
  std::map<std::int64_t, Routine> routines;
  Picoseconds timeout = 0;

  std::int64_t batch() const { return routines.rbegin()->first; }
};

/// The seconds from arrival to end of each of `requests` requests, in order, that arrive as a Poisson
/// process. Some earlier ones, which fill the queue, are not counted.
std::vector<float> serve_in_batches(const Config& config, const BatchServer& server, double arrival_rate,
                                    std::uint64_t requests, std::uint64_t seed);

/// The requests a second that are served while a full batch is always waiting.
double saturation_rate(const Config& config, const BatchServer& server);

}  // namespace nnpa::sim
