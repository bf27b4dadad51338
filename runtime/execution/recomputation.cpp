#include "nnpa/runtime/execution/recomputation.hpp"

#include <ranges>

#include "nnpa/runtime/passes/folding.hpp"
#include "nnpa/runtime/passes/fragile/fragile.hpp"

namespace nnpa::execution {
namespace {

using passes::kAbsent;
using passes::ValueId;
using plan::Step;

int layers_in(const Frame& frame, const Step& step) {
  return passes::is_transparent(frame.program(), *step.placed->op) ? 0 : 1;
}

int layers_left(const Frame& frame, const Step& step, int layers, Lookback lookback) {
  return lookback == Lookback::all_layers ? layers : layers - layers_in(frame, step);
}

// The steps that lead to `last` through no more layers than the lookback allows, in order. Looking at these
// alone keeps a fallback's cost apart from the size of the model.
std::vector<const Step*> steps_in_reach(const Frame& frame, const Step& last, Lookback lookback) {
  std::map<std::size_t, int> pending;
  const auto reach_inputs = [&](const Step& step, int layers) {
    for (const ValueId input : step.placed->op->inputs) {
      const std::optional<std::size_t> producer =
          input == kAbsent ? std::nullopt : frame.schedule().producers[input];
      if (producer) pending[*producer] = std::max(pending[*producer], layers);
    }
  };
  reach_inputs(last, static_cast<int>(lookback));
  std::vector<const Step*> steps;
  while (!pending.empty()) {
    const auto latest = pending.extract(std::prev(pending.end()));
    const Step& step = *steps.emplace_back(&frame.schedule().steps[latest.key()]);
    if (const int left = layers_left(frame, step, latest.mapped(), lookback); left >= 0)
      reach_inputs(step, left);
  }
  std::ranges::reverse(steps);
  return steps;
}

// The earlier steps to compute again, in order.
std::vector<const Step*> steps_to_redo(const Frame& frame, const Step& last, Lookback lookback) {
  if (lookback == Lookback::operands) return {};
  const std::vector<const Step*> earlier = steps_in_reach(frame, last, lookback);

  // For each value, the layers that it takes to compute it from values that survive, and to have it at all.
  std::map<ValueId, int> to_compute, to_have;
  for (const Step* step : earlier) {
    int layers = 0;
    for (const ValueId input : step->placed->op->inputs) layers = std::max(layers, to_have[input]);
    for (const ValueId output : step->placed->op->outputs) {
      to_compute[output] = std::min(layers + layers_in(frame, *step), static_cast<int>(Lookback::all_layers));
      to_have[output] = frame.surviving(output, last) ? 0 : to_compute[output];
    }
  }

  // For each value that is wanted, the layers that may be spent on it.
  constexpr int kUnwanted = -1;
  std::map<ValueId, int> allowed;
  const auto want_inputs = [&](const Step& step, int layers) {
    for (const ValueId input : step.placed->op->inputs) allowed[input] = std::max(allowed[input], layers);
  };
  want_inputs(last, static_cast<int>(lookback));
  std::vector<const Step*> steps;
  for (const Step* step : std::views::reverse(earlier)) {
    int layers = kUnwanted;
    for (const ValueId output : step->placed->op->outputs) {
      const bool is_good = !frame.is_rounded(output) && frame.surviving(output, last);
      if (!is_good && allowed.contains(output) && to_compute[output] <= allowed[output])
        layers = std::max(layers, allowed[output]);
    }
    if (layers == kUnwanted) continue;
    steps.push_back(step);
    want_inputs(*step, layers_left(frame, *step, layers, lookback));
  }
  std::ranges::reverse(steps);
  return steps;
}

}  // namespace

Recomputation recompute(const Frame& frame, const Step& step, Lookback lookback) {
  std::vector<const Step*> steps = steps_to_redo(frame, step, lookback);
  steps.push_back(&step);
  std::map<ValueId, int> readers;
  for (const Step* redone : steps) {
    for (const ValueId input : redone->placed->op->inputs) ++readers[input];
  }

  Recomputation result;
  std::map<ValueId, Tensor> values;
  const auto take = [&](const Step& reader, const plan::StepOperand& operand) {
    const auto [known, is_new] = values.try_emplace(operand.value);
    if (is_new) {
      const plan::StepOperand copy =
          &reader == &step ? operand : frame.surviving(operand.value, step).value();
      known->second = frame.read(copy);
      result.is_rounded |= frame.is_rounded(operand.value);
      if (frame.is_only_tiled(copy)) result.untiled.push_back(copy.tiling.view(frame.address(copy.tiled)));
    }
    return --readers[operand.value] == 0 ? std::move(values.extract(known).mapped()) : known->second;
  };
  for (const Step* redone : steps) {
    std::vector<Tensor> inputs;
    inputs.reserve(redone->inputs.size());
    for (const plan::StepOperand& operand : redone->inputs) inputs.push_back(take(*redone, operand));
    const passes::Op& op = *redone->placed->op;
    result.outputs = passes::run_once(op.prepared, inputs);
    if (redone == &step) break;
    result.earlier.push_back(redone->placed);
    for (std::size_t i = 0; i < op.outputs.size(); ++i) {
      if (readers.contains(op.outputs[i])) values[op.outputs[i]] = result.outputs[i];
    }
  }
  // A view would go on looking at a buffer that is soon reused.
  if (step.placed->op->is_view()) result.outputs[0] = result.outputs[0].clone();
  return result;
}

}  // namespace nnpa::execution
