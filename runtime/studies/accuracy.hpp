// Adds up a path's accuracy, end to end and by node, one input set at a time.
#pragma once

#include <cmath>
#include <map>

#include "nnpa/runtime/studies/compare.hpp"
#include "nnpa/runtime/studies/difference.hpp"

namespace nnpa {

/// The session that the others are judged against.
SessionOptions reference_options(const SessionOptions& options);

/// Whether any node of the run multiplied 8-bit codes.
bool is_quantized(const Report& report);

class OutputTally {
 public:
  explicit OutputTally(std::optional<double> threshold) : threshold_(threshold) {}

  void add(const std::vector<Output>& got, const std::vector<Output>& want, Report report);
  PathAccuracy result(std::string name) const;

 private:
  std::optional<double> threshold_;
  std::vector<std::pair<OutputAccuracy, Difference>> outputs_;
  Report report_;
  double seconds_ = 0;
  std::size_t runs_ = 0;
};

/// Each of a run's values by name; a loop's body has one for each trip.
using ValueHistory = std::map<std::string, std::vector<Tensor>>;

class NodeTally {
 public:
  /// Runs `session` twice: with each value replaced by the reference's once it is measured, and as it is.
  /// Returns the outputs of the second run, which `observer` sees too.
  std::vector<Output> add(Session& session, const Inputs& inputs, const ValueHistory& reference,
                          const std::function<void(const Observation&)>& observer);
  std::vector<NodeAccuracy> result() const;

 private:
  struct Sums {
    NodeAccuracy node;
    Difference introduced, accumulated;
    /// Of the reference's result, and NaN until it has held a number.
    double least = NAN, most = NAN;
    bool has_floats = false;
  };

  void count_range_problems(const Session& session, const ValueHistory& reference);

  std::map<std::string, Sums> nodes_;
  /// The node that carries a fused one's work.
  std::map<std::string, std::string> carriers_;
};

}  // namespace nnpa
