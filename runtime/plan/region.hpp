// A model is planned region by region. A region ends where a shape or a branch depends on a value that it
// computes, and at a loop. What follows it is planned when that value is known.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "nnpa/runtime/passes/program.hpp"
#include "nnpa/runtime/plan/schedule.hpp"

namespace nnpa::plan {

/// Values by the model's names.
using Scope = std::map<std::string, Tensor>;

struct Region;

/// What is left of a graph to run.
struct Remainder {
  struct Pending {
    const Node* node = nullptr;
    /// For an If whose branch has been spliced in before it: it only has to take that branch's outputs.
    const Graph* taken_branch = nullptr;
  };

  std::vector<Pending> nodes;
  /// The graph's outputs.
  Strings outputs;
  /// Folded before this point.
  Scope constants;
  /// The values that stand in fp32 for half-precision ones.
  std::map<std::string, DType> declared;
  /// Plans for its start, the latest used first.
  std::list<std::shared_ptr<Region>> plans;

  static Remainder whole(const Graph& graph);
};

struct Region {
  explicit Region(ops::WeightCache& weights) : program(weights) {}

  /// Whether it was planned for a scope with these names and types, and the same values where they mattered.
  bool fits(const Scope& scope) const;

  passes::Program program;
  /// The whole scope that it was planned for, in order.
  Strings input_names;
  passes::ValueIds inputs;
  /// For each of the program's results.
  Strings result_names;
  /// The model's nodes that it covers.
  std::vector<const Node*> nodes;

  std::vector<PlacedOp> placed;
  Schedule schedule;

  /// A loop, or an operator whose output shapes depend on its data. It runs after the steps.
  const Node* barrier = nullptr;
  std::unique_ptr<Remainder> loop_body;
  /// Without nodes at the end of the graph.
  Remainder rest;
};

}  // namespace nnpa::plan
