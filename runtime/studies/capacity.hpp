// How many requests a second a model can serve within a latency goal, and with which batch size and cores.
#pragma once

#include <functional>
#include <optional>

#include "nnpa/runtime/data/inputs.hpp"

namespace nnpa {

struct CapacityOptions {
  /// 99% of requests must end within this many seconds of their arrival.
  double p99_s = 0;
  /// Requests a second to check as well.
  std::optional<double> rate;
  /// Those to try. Without any, they double from 1, up to 256 and to 8, for as long as that helps.
  std::vector<std::int64_t> batches;
  std::vector<int> cores;
  /// How long a request may wait for its batch to fill. The default is a quarter of the goal.
  std::optional<double> timeout_s;
  /// Whether to simulate lower rates too, for a plot.
  bool draws_curves = false;
  /// The seed, which the arrivals also take, and the sizes of generated inputs. A batch size there is the
  /// only one that is tried.
  GenerateOptions sizes;
  /// If these fix the batch size, a request is one inference of them.
  Inputs inputs;
  /// Called with the share that is done. Throwing cancels.
  std::function<void(double)> progress;
};

/// One simulation at one arrival rate.
struct RateTrial {
  double rate = 0, p50_s = 0, p99_s = 0;
  /// The standard error of `p99_s`.
  double p99_error_s = 0;
  std::uint64_t requests = 0;
};

/// One way to serve the model.
struct CapacityPoint {
  std::int64_t batch = 1;
  int cores = 1;
  /// A full batch's time on an idle machine, and the rate beyond which the queue grows without end.
  double batch_s = 0, saturation_rate = 0;
  /// At the highest rate that meets the goal. Its rate is zero if none does.
  RateTrial at_max_rate;
  /// At the rate to check, unless that is overload.
  std::optional<RateTrial> at_rate;
  /// All that were simulated, by rate.
  std::vector<RateTrial> trials;
};

struct Capacity {
  double p99_s = 0, timeout_s = 0;
  std::optional<double> rate;
  std::vector<CapacityPoint> points;
  /// The same with the host alone. It is empty if that is the session's placement.
  std::vector<CapacityPoint> host_points;
  /// Of one inference at the best batch size, or else at the first.
  Report report;

  /// The point with the highest rate. Null if none meets the goal.
  const CapacityPoint* best() const;
  const CapacityPoint* best_on_host() const;
  double max_rate() const { return best() != nullptr ? best()->at_max_rate.rate : 0; }
  double host_max_rate() const { return best_on_host() != nullptr ? best_on_host()->at_max_rate.rate : 0; }
  bool carries_rate(const CapacityPoint& point) const {
    return point.at_rate && point.at_rate->p99_s <= p99_s;
  }
  /// Of those that carry the rate to check, the one with the fewest cores, and then the lowest p99.
  const CapacityPoint* cheapest() const;
  /// Whether the rate to check, or without one any rate, meets the goal.
  bool passed() const { return (rate ? cheapest() : best()) != nullptr; }

  /// The section "capacity" alone, and the report with it.
  std::string section_json() const;
  std::string to_json() const { return report.to_json({{"capacity", section_json()}}); }
};

/// It runs in timing mode, whatever the session's.
Capacity find_capacity(const Model& model, const SessionOptions& session, const CapacityOptions& options);

}  // namespace nnpa
