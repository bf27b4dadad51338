// Finds the highest arrival rate at which one batch size and number of cores meet a p99 goal.
#pragma once

#include "nnpa/runtime/studies/capacity.hpp"
#include "nnpa/sim/batching.hpp"

namespace nnpa {

class RateSearch {
 public:
  /// A fine search may simulate eight times as many requests, and so raises the rate that a rough one found.
  enum class Effort : std::uint8_t { rough, fine };

  /// All but the server must outlive the search. `tick` is called before each simulation.
  RateSearch(const sim::Config& config, sim::BatchServer server, const CapacityOptions& options,
             std::function<void()> tick);

  double saturation_rate() const { return saturation_rate_; }
  // Each adds to the point's trials.
  void find_max_rate(CapacityPoint& point, Effort effort);
  void check_rate(CapacityPoint& point, double rate);
  void draw_curve(CapacityPoint& point);

 private:
  double fewest_requests() const;
  double most_requests(Effort effort) const;
  /// Simulates more and more requests, up to the effort's most, unless the rate clearly misses the goal.
  RateTrial settle(CapacityPoint& point, double rate, Effort effort);
  RateTrial simulate(CapacityPoint& point, double rate, double requests);
  bool is_safe(const RateTrial& trial) const;

  const sim::Config& config_;
  sim::BatchServer server_;
  const CapacityOptions& options_;
  std::function<void()> tick_;
  double saturation_rate_;
};

}  // namespace nnpa
