// A model is planned region by region. A region ends where a shape or a branch depends on a value that it
// computes, and at a loop. What follows it is planned when that value is known.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "nnpa/runtime/passes/program.hpp"
#include "nnpa/runtime/passes/symbols/dim.hpp"
#include "nnpa/runtime/plan/graph_cursor.hpp"
#include "nnpa/runtime/plan/schedule.hpp"

namespace nnpa::plan {

/// Values by the model's names.
using Scope = std::map<std::string, Tensor>;

/// Where a model has random operators, the scope holds Builder::seed under this name, which is not valid text
/// and so is no value's.
inline constexpr const char* kSeedName = "\xFFseed";

/// A scope whose caches are padded also holds the inputs of passes::CachePadding, under these names.
inline constexpr const char *kMaskColumnsName = "\xFFmask columns", *kPaddingPenaltyName = "\xFFpenalty";

/// An output of the model that the session keeps, and gives to the next run as an input.
struct BoundState {
  std::string input, output;
  std::shared_ptr<ops::State> state;
};

using SymbolicScope = std::map<std::string, passes::Symbolic>;

struct Region;

/// What is left of a graph to run.
struct Remainder {
  /// Its first node.
  GraphCursor next;
  /// The values that earlier regions folded into constants.
  Scope constants;
  /// The model's own types of the values that it declares in half precision, and that are held in fp32.
  std::map<std::string, DType> declared;
  /// What a compiler knows of the values that earlier regions made, if symbolic dimensions are tracked.
  SymbolicScope symbolic;
  /// The plans that have been made for its first region, one for each set of shapes, with the latest used
  /// first.
  std::list<std::shared_ptr<Region>> plans;
};

struct Region {
  explicit Region(ops::WeightCache& weights) : program(weights) {}
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region();

  /// Whether it was planned for a scope with these names and types, and the same values where they mattered.
  bool fits(const Scope& scope) const;
  /// kAbsent if the scope had no such name.
  passes::ValueId input(const std::string& name) const;

  passes::Program program;
  /// The whole scope that it was planned for, in order.
  Strings input_names;
  passes::ValueIds inputs;
  /// The model's name for each of the program's results.
  Strings result_names;
  /// Whether each result is only the next item of the sequence with that name.
  std::vector<bool> result_is_item;
  /// The model's nodes that it covers.
  std::vector<const Node*> nodes;

  std::vector<PlacedOp> placed;
  Schedule schedule;

  /// A loop, or an operator whose output shapes depend on its data. It runs after the steps.
  const Node* barrier = nullptr;
  /// If the barrier is a loop, this is its body, which keeps its own plans.
  std::unique_ptr<Remainder> loop_body;
  /// What follows this region. In the last region of a graph it is at the end, and only holds the constants
  /// among the graph's outputs.
  Remainder rest;
};

}  // namespace nnpa::plan
