// The values that a session carries from each run to the next.
#pragma once

#include <optional>

#include "nnpa/runtime/graph/state_bindings.hpp"
#include "nnpa/runtime/plan/region.hpp"

namespace nnpa::execution {

class BoundStates {
 public:
  BoundStates() = default;
  /// Fails on a name that the graph lacks, or that is bound twice. `graph` must outlive this.
  BoundStates(const Graph& graph, const StateBindings& bindings);

  const std::vector<plan::BoundState>& all() const { return states_; }
  /// In the element type of the model's input.
  Tensor value_of(const std::string& input) const;
  void reset();

  /// Takes the states that `scope` gives, and adds the others to it. Returns whether a run left any of those.
  bool feed(plan::Scope& scope, bool computes_values);
  /// Moves the states' new values out of a run's results, which are in the graph's order.
  void take_results(std::vector<Tensor>& results);
  /// Makes them count. Call it once nothing can fail the run.
  void commit();

  /// The lengths of the caches, with the new token, that share one plan.
  struct Lengths {
    std::int64_t shortest, longest;
  };
  /// Nothing unless `scope`, which has been fed, adds one token to caches that the mask spans.
  std::optional<Lengths> lengths_to_plan(const plan::Scope& scope) const;
  /// `scope` as if its caches were to have `length` tokens. Unless that is at least their true length, only
  /// the shapes are of use.
  plan::Scope padded(plan::Scope scope, std::int64_t length) const;

 private:
  struct Port {
    const ValueInfo* input;
    std::size_t output;
    Tensor initial, result;
    bool is_from_run = false;
  };

  /// One of each for every state.
  std::vector<plan::BoundState> states_;
  std::vector<Port> ports_;
  std::string mask_;
};

}  // namespace nnpa::execution
