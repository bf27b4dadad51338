#include "nnpa/runtime/execution/bound_states.hpp"

#include <cmath>
#include <set>

#include "nnpa/runtime/execution/boundary.hpp"
#include "nnpa/runtime/execution/executor.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/signature.hpp"
#include "nnpa/runtime/ops/state.hpp"

namespace nnpa::execution {
namespace {

// The device pads a row of scores to whole sticks anyway, so this much padding costs it little.
constexpr auto kLengthsPerPlan = static_cast<std::int64_t>(isa::kStickCells);

std::size_t find_output(const Graph& graph, const std::string& name) {
  const auto found = std::ranges::find(graph.outputs, name, &ValueInfo::name);
  if (found != graph.outputs.end()) return found - graph.outputs.begin();
  Strings names(graph.outputs.size());
  std::ranges::transform(graph.outputs, names.begin(), &ValueInfo::name);
  fail("the model has no output '", name, "'", suggestion(name, names));
}

Tensor padded_on_the_left(const Tensor& mask, std::int64_t length) {
  const TensorType type{mask.dtype(), {mask.shape()[0], length}};
  return Tensor::deferred(type, [mask](Tensor& padded) {
    const std::size_t from = mask.byte_size() / mask.shape()[0], to = padded.byte_size() / mask.shape()[0];
    std::fill_n(padded.bytes(), padded.byte_size(), std::byte{0});
    for (std::int64_t row = 0; row < mask.shape()[0]; ++row)
      std::copy_n(mask.bytes() + row * from, std::min(from, to),
                  padded.bytes() + (row + 1) * to - std::min(from, to));
  });
}

}  // namespace

BoundStates::BoundStates(const Graph& graph, const StateBindings& bindings) : mask_(bindings.mask) {
  if (!mask_.empty()) find_input(graph.inputs, mask_);
  std::set<std::string> inputs, outputs;
  for (const StateBinding& binding : bindings.states) {
    const ValueInfo& input = find_input(graph.inputs, binding.input);
    require(inputs.insert(binding.input).second, "the input '", binding.input, "' is bound twice");
    require(outputs.insert(binding.output).second, "the output '", binding.output, "' is bound twice");
    ports_.push_back({&input, find_output(graph, binding.output),
                      binding.initial ? convert_input(input, binding.initial).clone() : Tensor()});
    states_.push_back({binding.input, binding.output, std::make_shared<ops::State>()});
  }
  reset();
}

void BoundStates::reset() {
  for (std::size_t i = 0; i < states_.size(); ++i) {
    states_[i].state->assign(ports_[i].initial);
    ports_[i].is_from_run = false;
  }
}

Tensor BoundStates::value_of(const std::string& input) const {
  const auto bound = std::ranges::find(states_, input, &plan::BoundState::input);
  require(bound != states_.end(), "the input '", input, "' is not bound as state");
  require(static_cast<bool>(*bound->state), "the state '", input, "' has no value yet");
  return as_declared(*ports_[bound - states_.begin()].input, bound->state->value());
}

bool BoundStates::feed(plan::Scope& scope, bool computes_values) {
  bool continues = false;
  for (std::size_t i = 0; i < states_.size(); ++i) {
    const ops::State& state = *states_[i].state;
    const ValueInfo& input = *ports_[i].input;
    if (scope.contains(input.name)) continue;
    require(static_cast<bool>(state), "the input '", input.name, "' is not given, and has no initial value");
    at_place(text("the output '", states_[i].output, "' cannot be the next run's input"), [&] {
      const DType held = is_half(input.dtype) ? DType::float32 : input.dtype;
      require(held == DType::undefined || state.type().dtype == held, "it is ", state.type().describe(),
              ", and '", input.name, "' takes ", input.describe());
      check_input_shape(input, state.type().shape);
    });
    continues |= ports_[i].is_from_run;
  }
  for (std::size_t i = 0; i < states_.size(); ++i) {
    ops::State& state = *states_[i].state;
    const auto [entry, is_kept] = scope.try_emplace(states_[i].input);
    Tensor& value = entry->second;
    if (!is_kept) {
      // The caller's memory may be gone by the next run.
      state.assign(computes_values || value.is_loaded() ? value.clone() : value);
      ports_[i].is_from_run = false;
    }
    state.announce_rows(0);
    value = state.value();
  }
  return continues;
}

void BoundStates::take_results(std::vector<Tensor>& results) {
  for (Port& port : ports_) {
    port.result = std::exchange(results[port.output], {});
    // A result may be an input of the caller's.
    if (port.result.is_loaded()) port.result = std::move(port.result).unshared();
  }
}

void BoundStates::commit() {
  for (std::size_t i = 0; i < states_.size(); ++i) {
    states_[i].state->commit(std::exchange(ports_[i].result, {}));
    ports_[i].is_from_run = true;
  }
}

std::optional<BoundStates::Lengths> BoundStates::lengths_to_plan(const plan::Scope& scope) const {
  const auto mask = scope.find(mask_);
  if (states_.empty() || mask == scope.end() || mask->second.rank() != 2 || mask->second.size() == 0)
    return std::nullopt;
  const std::int64_t length = mask->second.shape()[1];
  const auto gets_one_token = [&](const plan::BoundState& bound) {
    return bound.state->rows() + 1 == length;
  };
  if (length < 2 || !std::ranges::all_of(states_, gets_one_token)) return std::nullopt;
  const auto longest = static_cast<std::int64_t>(isa::round_up(length, kLengthsPerPlan));
  return Lengths{std::max<std::int64_t>(longest - kLengthsPerPlan + 1, 2), longest};
}

plan::Scope BoundStates::padded(plan::Scope scope, std::int64_t length) const {
  for (const plan::BoundState& bound : states_) {
    TensorType type = bound.state->type();
    type.shape.end()[-2] = length - 1;
    scope[bound.input] = not_computed(type);
  }
  Tensor& mask = scope.at(mask_);
  const std::int64_t tokens = mask.shape()[1];
  mask = padded_on_the_left(mask, length);
  Tensor columns({DType::int64, {length}}), penalty({DType::float32, {length}});
  for (std::int64_t row = 0; row < length; ++row) {
    columns.data<std::int64_t>()[row] = std::min(row + length - tokens, length - 1);
    penalty.data<float>()[row] = row < tokens ? 0 : -INFINITY;
  }
  scope[plan::kMaskColumnsName] = columns;
  scope[plan::kPaddingPenaltyName] = penalty;
  return scope;
}

}  // namespace nnpa::execution
