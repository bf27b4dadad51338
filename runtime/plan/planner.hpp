// Makes and caches the plans of one session.
#pragma once

#include <memory>

#include "nnpa/runtime/plan/node_config.hpp"
#include "nnpa/runtime/plan/region.hpp"
#include "nnpa/runtime/plan/survey.hpp"

namespace nnpa::plan {

class Planner {
 public:
  /// Plans kept for one point of the graph, and plans made before all but the newest are forgotten.
  static constexpr std::size_t kPlansPerPoint = 16, kPlansPerSession = 1024;

  /// The graph must outlive the planner.
  Planner(const Graph& graph, const SessionOptions& options, const sim::Config& config);

  const Survey& survey() const { return survey_; }
  /// About the options.
  const Strings& warnings() const { return warnings_; }
  /// For Simulator::set_weight_footprint.
  std::uint64_t weight_footprint() const { return weight_footprint_; }

  /// The plan for the start of `remainder`, given the run-time values in `scope`.
  std::shared_ptr<Region> plan(Remainder& remainder, const Scope& scope);
  /// Between runs, bounds the tree of plans that hangs from the model's start.
  void trim(Remainder& root);

 private:
  std::shared_ptr<Region> make_plan(const Remainder& remainder, const Scope& scope);

  SessionOptions options_;
  Survey survey_;
  NodeConfig node_config_;
  Strings warnings_;
  Machine pricer_;
  ops::WeightCache weights_;
  std::uint64_t weight_footprint_ = 0;
  std::size_t plans_made_ = 0;
};

}  // namespace nnpa::plan
