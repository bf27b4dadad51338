// Makes and caches the plans of one session.
#pragma once

#include <memory>

#include "nnpa/runtime/plan/model_analysis.hpp"
#include "nnpa/runtime/plan/pins.hpp"
#include "nnpa/runtime/plan/region.hpp"
#include "nnpa/runtime/plan/stack.hpp"

namespace nnpa::plan {

class Planner {
 public:
  /// At most kPlansPerPoint plans are kept for one point of the graph. Each plan starts a tree of plans for
  /// what follows it, so after kPlansPerSession new ones all but the newest are forgotten.
  static constexpr std::size_t kPlansPerPoint = 16, kPlansPerSession = 1024;

  /// Plans are for `backend`, which the planner only asks what it can do. All but the options must outlive
  /// the planner.
  Planner(const Graph& graph, const SessionOptions& options, const Stack& stack, backend::Backend& backend,
          CostModel& cost_model);

  const ModelAnalysis& analysis() const { return analysis_; }
  /// What the user should know about the options.
  const Strings& warnings() const { return warnings_; }
  const Pins& pins() const { return pins_; }

  /// Tells of what nodes outside the graph need of its outputs. Call it before any plan is made.
  void add_needs(const NeedsByName& needs) {
    for (const auto& [name, need] : needs) analysis_.needs[name].raise_to(need);
  }

  /// The plan for the start of `remainder`, given the run-time values in `scope`.
  std::shared_ptr<Region> plan(Remainder& remainder, const Scope& scope);
  /// Whether `padded`, a scope with longer caches than the session has, gets a plan that gives the same
  /// results. That plan is to serve all lengths from the one in `shortest` up.
  bool plan_padded(Remainder& root, const Scope& padded, const std::function<Scope()>& shortest);
  /// Plans that were made before must not be used again.
  void bind_states(std::vector<BoundState> states);
  /// Applies the limit of kPlansPerSession to the plans under `root`. Call it only between runs.
  void trim(Remainder& root);

 private:
  /// All of a plan but its placement and schedule.
  std::shared_ptr<Region> make_program(const Remainder& remainder, const Scope& scope,
                                       passes::CachePadding* padding = nullptr);
  void place(Region& region);
  void run_passes(const std::vector<passes::Pass>& passes, Region& region,
                  passes::CachePadding* padding = nullptr) const;
  void compile(Region& region, const Stack& compiler, const Remainder& remainder, const Scope& scope);
  void specialize_with_pins(Region& region, const Remainder& remainder, const Scope& scope);

  SessionOptions options_;
  ModelAnalysis analysis_;
  Pins pins_;
  Strings warnings_;
  /// The model's inputs as a compiler is told of them. These are empty for any other Stack.
  std::vector<ValueInfo> compiled_inputs_;
  /// Any other Stack has these only if its pins need them.
  SymbolicScope symbolic_inputs_;
  const Stack* stack_;
  driver::Driver driver_;
  int accelerators_;
  CostModel* cost_model_;
  ops::WeightCache weights_;
  std::size_t plans_made_ = 0;
  std::vector<BoundState> states_;
  /// The shapes of the last padded scope that got no plan.
  std::uint64_t refused_padding_ = 0;
};

}  // namespace nnpa::plan
