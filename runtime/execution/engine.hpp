// Plans and runs one model, with any Stack, on any Backend.
#pragma once

#include "nnpa/runtime/execution/bound_states.hpp"
#include "nnpa/runtime/execution/executor.hpp"
#include "nnpa/runtime/plan/planner.hpp"

namespace nnpa::execution {

class Engine {
 public:
  /// All but the options must outlive the engine. Fails with every unsupported node of the model, by name.
  Engine(const Graph& graph, const SessionOptions& options, const plan::Stack& stack,
         backend::Backend& backend, plan::CostModel& cost_model, Profiler& profiler);

  /// Runs the graph once, within the run that the profiler has begun. `inputs` come from convert_inputs and
  /// BoundStates::feed. The outputs are in the graph's order, with no tensor for one that is kept as state.
  /// `seed` takes the place of the options'.
  std::vector<Tensor> run(plan::Scope inputs, const Hooks& hooks = {},
                          std::optional<std::uint64_t> seed = {});

  /// Drops the states that were bound before.
  void bind_states(const StateBindings& bindings);
  BoundStates& states() { return states_; }

  const plan::Planner& planner() const { return planner_; }
  plan::Planner& planner() { return planner_; }
  /// The estimated time to tile the weights that the profiler's latest run used. That is done once, and is in
  /// no run's time.
  backend::Picoseconds preparation_time() const;

 private:
  /// Pads the caches in `scope`, if one plan can then serve many lengths.
  void pad_caches(plan::Scope& scope);

  const Graph& graph_;
  plan::CostModel& cost_model_;
  lowering::DeviceContext context_;
  plan::Planner planner_;
  plan::Remainder start_;
  std::uint64_t seed_;
  BoundStates states_;
  Profiler& profiler_;
  Executor executor_;
};

}  // namespace nnpa::execution
