#include "nnpa/runtime/execution/engine.hpp"

#include <set>

#include "nnpa/runtime/execution/boundary.hpp"
#include "nnpa/runtime/execution/interpreter.hpp"

namespace nnpa::execution {

Engine::Engine(const Graph& graph, const SessionOptions& options, const plan::Stack& stack,
               backend::Backend& backend, plan::CostModel& cost_model, Profiler& profiler)
    : graph_(graph),
      cost_model_(cost_model),
      context_(backend, *stack.host_costs, stack.overflow),
      planner_(graph, options, stack, backend, cost_model),
      start_{plan::GraphCursor(graph)},
      seed_(options.seed),
      profiler_(profiler),
      executor_(context_, profiler_) {
  check_signature(graph);
  for (const ValueInfo& input : graph.inputs) {
    if (is_half(input.dtype)) start_.declared[input.name] = input.dtype;
  }
  profiler_.add_nodes(planner_.analysis().nodes);
}

void Engine::bind_states(const StateBindings& bindings) {
  states_ = BoundStates(graph_, bindings);
  planner_.bind_states(states_.all());
  start_.plans.clear();
}

void Engine::pad_caches(plan::Scope& scope) {
  const std::optional<BoundStates::Lengths> lengths = states_.lengths_to_plan(scope);
  if (!lengths) return;
  plan::Scope padded = states_.padded(scope, lengths->longest);
  if (planner_.plan_padded(start_, padded, [&] { return states_.padded(scope, lengths->shortest); }))
    scope = std::move(padded);
}

std::vector<Tensor> Engine::run(plan::Scope inputs, const Hooks& hooks, std::optional<std::uint64_t> seed) {
  if (planner_.analysis().draws_random_numbers)
    inputs[plan::kSeedName] = Tensor::scalar(seed.value_or(seed_));
  planner_.trim(start_);
  // An observer is to see the model's own shapes.
  if (!hooks.observer) pad_caches(inputs);
  Interpreter interpreter(planner_, context_.host_costs(), executor_, profiler_, hooks);
  std::vector<Tensor> results;
  try {
    executor_.begin();
    results = interpreter.run(start_, inputs);
  } catch (const RoundedEarlier&) {
    executor_.restart_on_host();
    results = interpreter.run(start_, inputs);
  }
  profiler_.switch_to(nullptr);
  states_.take_results(results);
  convert_outputs(graph_, results, !executor_.is_timing_only());
  return results;
}

backend::Picoseconds Engine::preparation_time() const {
  std::set<const lowering::TiledWeights*> counted;
  backend::Picoseconds time = 0;
  for (const auto& region : profiler_.regions()) {
    for (const plan::PlacedOp& placed : region->placed) {
      if (!placed.form) continue;
      for (const lowering::WeightsHandle& weights : placed.form->weights) {
        if (!counted.insert(weights.get()).second) continue;
        time += cost_model_.host_time(
            context_.host_costs().conversion(lowering::Conversion::tile, weights->spec()));
      }
    }
  }
  return time;
}

}  // namespace nnpa::execution
