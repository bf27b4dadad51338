#include "nnpa/runtime/passes/masks/mask_analysis.hpp"

#include <cmath>
#include <ranges>

namespace nnpa::passes {
namespace {

// The mask value of the first BERT models. DLFloat16's steps are 16 wide there.
constexpr float kWeakestMask = 10000;

bool carries_masks(const Op& op) { return op.is_view() || op.traits().masks != ops::MaskFlow::ends; }

// A large constant is judged by what it was folded from, so that planning does not compute a causal mask.
bool holds_mask(const Program& program, ValueId constant) {
  constexpr std::int64_t kMostComputed = 1 << 12;
  if (constant == kAbsent || !is_float(program.dtype(constant))) return false;
  const Op* maker = program[constant].producer;
  if (program.type(constant).size() > kMostComputed && maker != nullptr && carries_masks(*maker))
    return std::ranges::any_of(maker->inputs, [&](ValueId input) { return holds_mask(program, input); });
  return program.is_readable(constant) &&
         !std::ranges::all_of(program.elements(constant).snapshot().to_doubles(),
                              [](double x) { return std::abs(x) < kWeakestMask; });
}

std::vector<bool> find_values_reaching_softmax(const Program& program) {
  std::vector<bool> reaches(program.value_count());
  for (const Op* op : std::views::reverse(program.schedule())) {
    if (op->is("Softmax") || op->is("LogSoftmax") || op->is("MaskedSoftmax")) reaches[op->input(0)] = true;
    const bool passes_on = carries_masks(*op) &&
                           std::ranges::any_of(op->outputs, [&](ValueId output) { return reaches[output]; });
    for (const ValueId input : op->inputs) {
      if (input != kAbsent && (passes_on || op->is("PrepareMask")) && is_float(program.dtype(input)))
        reaches[input] = true;
    }
  }
  return reaches;
}

}  // namespace

MaskAnalysis::MaskAnalysis(const Program& program)
    : program_(program), facts_(program.value_count()), inspected_(program.value_count()) {
  const std::vector<bool> reaches_softmax = find_values_reaching_softmax(program);
  for (const Op* op : program.schedule()) learn(*op, reaches_softmax);
}

MaskAnalysis::Facts MaskAnalysis::facts(ValueId value) const {
  if (value == kAbsent) return {};
  // A value that is newer than the analysis stands for the result of a softmax.
  return value < std::ssize(facts_) ? facts_[value] : Facts{.computed = true};
}

bool MaskAnalysis::reads_mask(const Op& op) const {
  // A constant may serve as a mask in one place, and as an ordinary number in another.
  return std::ranges::any_of(op.outputs, [&](ValueId output) { return is_masked(output); }) ||
         std::ranges::any_of(op.inputs,
                             [&](ValueId input) { return is_masked(input) && !program_.is_constant(input); });
}

void MaskAnalysis::learn(const Op& op, const std::vector<bool>& reaches_softmax) {
  const bool reaches = std::ranges::any_of(op.outputs, [&](ValueId v) { return reaches_softmax[v]; });
  const bool carries = carries_masks(op);
  // The logarithm of ones and zeros is a way to spell a mask of -inf.
  Facts found{.computed = !carries && !op.is("Log")};
  for (const ValueId input : op.inputs) {
    if (input == kAbsent || !is_float(program_.dtype(input))) continue;
    if (program_.is_constant(input)) {
      if (!reaches || op.traits().masks != ops::MaskFlow::introduces) continue;
      if (!inspected_[input]) facts_[input].masked = holds_mask(program_, input);
      inspected_[input] = true;
    }
    found.computed |= is_computed(input);
    found.masked |= carries && is_masked(input);
  }
  if ((op.is("Add") || op.is("Sub")) && !program_.is_constant(op.input(0)) &&
      !program_.is_constant(op.input(1)))
    found.masked |= !is_computed(op.input(0)) || !is_computed(op.input(1));
  found.masked &= reaches;
  for (const ValueId output : op.outputs) {
    if (is_float(program_.dtype(output))) facts_[output] = found;
  }
}

}  // namespace nnpa::passes
