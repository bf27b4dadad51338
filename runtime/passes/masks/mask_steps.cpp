#include "nnpa/runtime/passes/masks/mask_steps.hpp"

#include <cmath>

#include "nnpa/runtime/passes/patterns.hpp"

namespace nnpa::passes {
namespace {

using Kind = MaskStep::Kind;

bool may_join(const Op& op, const Op& softmax) {
  return !op.origin.pin.on_device || op.origin.pin.on_device == softmax.origin.pin.on_device;
}

class StepFinder {
 public:
  StepFinder(const Program& program, const MaskAnalysis& masks, const Op& softmax)
      : program_(program), masks_(masks), softmax_(softmax) {}

  std::optional<MaskedScores> find() const {
    MaskedScores found;
    std::vector<MaskStep>& steps = found.steps;
    ValueId value = softmax_.input(0);
    while (const Op* op = sole_producer(value)) {
      const Op* narrowing = op->is("Cast") && !op->is_view() ? sole_producer(op->input(0)) : nullptr;
      if (op->is_view()) {
        value = op->input(0);
      } else if (narrowing != nullptr && rounds_to_half(*narrowing) && steps.empty() &&
                 found.sum_type == DType::float32) {
        found.sum_type = program_.dtype(op->input(0));
        value = narrowing->input(0);
      } else if (const std::optional<MaskStep> step = as_step(*op)) {
        value = steps.emplace_back(*step).scores;
      } else {
        break;
      }
    }

    // What comes before the first mask is left alone, unless the gain can take it at no cost.
    auto end =
        std::find_if(steps.rbegin(), steps.rend(), [&](const MaskStep& s) { return is_mask(s); }).base();
    if (end == steps.begin()) return std::nullopt;
    end = std::find_if_not(end, steps.end(), [&](const MaskStep& s) { return is_free_gain(s); });
    steps.erase(end, steps.end());
    std::ranges::reverse(steps);

    const ValueId scores = steps.front().scores;
    if (masks_.is_masked(scores)) return std::nullopt;
    if (!masks_.is_computed(scores) &&
        std::ranges::any_of(steps, [&](const MaskStep& s) { return may_centre(s); }))
      return std::nullopt;
    return found;
  }

 private:
  const Op* sole_producer(ValueId value) const {
    const Op* op = program_.is_constant(value) ? nullptr : program_[value].producer;
    return op != nullptr && program_[value].uses == 1 && may_join(*op, softmax_) ? op : nullptr;
  }

  bool rounds_to_half(const Op& op) const {
    return op.is("Cast") && is_half(program_.dtype(op.outputs[0])) &&
           program_.dtype(op.input(0)) == DType::float32;
  }

  // Which of two operands holds the scores, if that can be told.
  std::optional<std::size_t> scores_among(const Op& op, std::size_t first) const {
    const auto rank = [&](ValueId value) {
      if (program_.is_constant(value) || program_.shape(value) != program_.shape(op.outputs[0])) return 0;
      return !masks_.is_computed(value) ? 1 : masks_.is_masked(value) ? 2 : 3;
    };
    const int a = rank(op.input(first)), b = rank(op.input(first + 1));
    if (a == b && a <= 1) return std::nullopt;
    return a >= b ? first : first + 1;
  }

  std::optional<MaskStep> as_step(const Op& op) const {
    const bool selects = op.is("Where");
    if (!selects && !op.is("Add") && !op.is("Sub") && !op.is("Mul") && !op.is("Div") && !op.is("Max"))
      return std::nullopt;
    const std::size_t first = selects ? 1 : 0;
    const std::optional<std::size_t> at = scores_among(op, first);
    if (!at) return std::nullopt;
    const bool scores_first = *at == first;
    const ValueId scores = op.input(*at), operand = op.input(scores_first ? first + 1 : first);

    if (selects)
      return MaskStep{scores_first ? Kind::replace_unless : Kind::replace_where, scores, operand,
                      op.input(0)};
    if (op.is("Add")) return MaskStep{Kind::add, scores, operand};
    if (op.is("Sub") && scores_first) return MaskStep{Kind::subtract, scores, operand};
    if (op.is("Mul") && !masks_.is_masked(operand)) return MaskStep{Kind::multiply, scores, operand};
    if (op.is("Div") && scores_first) return MaskStep{Kind::divide, scores, operand};
    constexpr double kBelowAllScores = -1e30;
    if (op.is("Max") && scalar_value(program_, operand).value_or(0) < kBelowAllScores)
      return MaskStep{Kind::raise, scores, operand};
    return std::nullopt;
  }

  static bool adds(const MaskStep& step) { return step.kind == Kind::add || step.kind == Kind::subtract; }

  bool is_given(ValueId value) const { return !program_.is_constant(value) && !masks_.is_computed(value); }

  bool is_row(ValueId value) const {
    return !program_.shape(value).empty() && program_.shape(value).back() > 1;
  }

  bool is_mask(const MaskStep& step) const {
    if (step.condition != kAbsent) return !masks_.is_computed(step.operand);
    return adds(step) && (masks_.is_masked(step.operand) || is_given(step.operand));
  }

  // One number of a usual size, or the ones and zeros in `scores * m + (1 - m) * big`.
  bool is_free_gain(const MaskStep& step) const {
    if (step.kind != Kind::multiply && step.kind != Kind::divide) return false;
    constexpr double kUsual = 1024;
    if (const std::optional<double> scale = scalar_value(program_, step.operand))
      return std::abs(*scale) <= kUsual && std::abs(*scale) >= 1 / kUsual;
    return step.kind == Kind::multiply && is_given(step.operand) && is_row(step.operand);
  }

  // Raw inputs may be large, and be brought near zero by what looks like a mask. Only the host can add those.
  bool may_centre(const MaskStep& step) const {
    return adds(step) && (program_.is_constant(step.operand) || !is_row(step.operand));
  }

  const Program& program_;
  const MaskAnalysis& masks_;
  const Op& softmax_;
};

}  // namespace

std::optional<MaskedScores> find_mask_steps(const Program& program, const MaskAnalysis& masks,
                                            const Op& softmax) {
  return StepFinder(program, masks, softmax).find();
}

std::optional<SoftmaxGuard> find_guard(const Program& program, const Op& op) {
  if (!op.is("Where")) return std::nullopt;
  for (const bool drops_where_true : {true, false}) {
    const ValueId kept = op.input(drops_where_true ? 2 : 1), condition = op.input(0);
    const Op* softmax = program.producer(kept, "Softmax");
    if (softmax == nullptr || !may_join(op, *softmax) ||
        program.shape(kept) != program.shape(op.outputs[0]) ||
        scalar_value(program, op.input(drops_where_true ? 1 : 2)) != 0.0)
      continue;
    if (program[kept].uses == 1) return SoftmaxGuard{softmax, condition, drops_where_true};
    const Op* test = program.producer(condition, "IsNaN");
    if (drops_where_true && test != nullptr && test->input(0) == kept && program[kept].uses == 2 &&
        program[condition].uses == 1)
      return SoftmaxGuard{softmax};
  }
  return std::nullopt;
}

}  // namespace nnpa::passes
