// Runs a graph: region after region, with loops and data-dependent operators between them.
#pragma once

#include "nnpa/runtime/execution/executor.hpp"
#include "nnpa/runtime/plan/planner.hpp"

namespace nnpa::execution {

class Interpreter {
 public:
  Interpreter(plan::Planner& planner, const lowering::HostCosts& host_costs, Executor& executor,
              Profiler& profiler, const Hooks& hooks)
      : planner_(planner), host_costs_(host_costs), executor_(executor), profiler_(profiler), hooks_(hooks) {}

  /// Returns the graph's outputs in order.
  std::vector<Tensor> run(plan::Remainder& graph, plan::Scope scope);

 private:
  void run_barrier(plan::Region& region, plan::Scope& scope);

  plan::Planner& planner_;
  const lowering::HostCosts& host_costs_;
  Executor& executor_;
  Profiler& profiler_;
  const Hooks& hooks_;
};

}  // namespace nnpa::execution
