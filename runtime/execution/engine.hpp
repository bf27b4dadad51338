// Plans and runs one model, with any Stack, on any Backend.
#pragma once

#include "nnpa/runtime/execution/executor.hpp"
#include "nnpa/runtime/plan/planner.hpp"

namespace nnpa::execution {

class Engine {
 public:
  /// All but the options must outlive the engine. Fails with every unsupported node of the model, by name.
  Engine(const Graph& graph, const SessionOptions& options, const plan::Stack& stack,
         backend::Backend& backend, plan::CostModel& cost_model);

  /// Resets the backend's clock and runs one inference. `inputs` come from convert_inputs, and the outputs
  /// are in the graph's order. `seed` takes the place of the options'.
  std::vector<Tensor> run(plan::Scope inputs, const Hooks& hooks = {},
                          std::optional<std::uint64_t> seed = {});

  const plan::Planner& planner() const { return planner_; }
  /// It describes the latest run.
  const Profiler& profiler() const { return profiler_; }
  Profiler& profiler() { return profiler_; }
  /// The estimated time to tile the weights that the latest run used. That is done once, and is in no run's
  /// time.
  backend::Picoseconds preparation_time() const;

 private:
  const Graph& graph_;
  plan::CostModel& cost_model_;
  lowering::DeviceContext context_;
  plan::Planner planner_;
  plan::Remainder start_;
  std::uint64_t seed_;
  Profiler profiler_;
  Executor executor_;
};

}  // namespace nnpa::execution
