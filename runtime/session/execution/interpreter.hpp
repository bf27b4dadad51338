// Runs a graph: region after region, with loops and data-dependent operators between them.
#pragma once

#include "nnpa/runtime/plan/planner.hpp"
#include "nnpa/runtime/session/execution/executor.hpp"

namespace nnpa::execution {

class Interpreter {
 public:
  Interpreter(plan::Planner& planner, Executor& executor, Ledger& ledger, const RunOptions& options)
      : planner_(planner), executor_(executor), ledger_(ledger), options_(options) {}

  /// Returns the graph's outputs in order.
  std::vector<Tensor> run(plan::Remainder& graph, plan::Scope scope);

 private:
  void run_barrier(plan::Region& region, plan::Scope& scope);

  plan::Planner& planner_;
  Executor& executor_;
  Ledger& ledger_;
  const RunOptions& options_;
};

}  // namespace nnpa::execution
