// Traces the input of a softmax back to the scores, through the steps that mask them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "nnpa/runtime/passes/masks/mask_analysis.hpp"

namespace nnpa::passes {

/// One element-wise step from the scores to the softmax.
struct MaskStep {
  enum class Kind : std::uint8_t {
    add,
    subtract,
    multiply,
    divide,
    raise,          ///< To at least the operand, which is so low that no score would count beside it.
    replace_where,  ///< The operand takes the score's place where the condition holds.
    replace_unless,
  };

  Kind kind = Kind::add;
  /// The result of the step before.
  ValueId scores = kAbsent;
  ValueId operand = kAbsent, condition = kAbsent;
};

struct MaskedScores {
  /// In the model's order. There is at least one, and the first has the bare scores.
  std::vector<MaskStep> steps;
  /// The type to which the result of the steps is rounded.
  DType sum_type = DType::float32;
};

/// Nothing if there is no mask, or if some of it would be left in the scores.
std::optional<MaskedScores> find_mask_steps(const Program& program, const MaskAnalysis& masks,
                                            const Op& softmax);

/// A Where that sets some of a softmax's results to zero.
struct SoftmaxGuard {
  const Op* softmax = nullptr;
  /// If it is absent, the results that become zero are those that are NaN.
  ValueId condition = kAbsent;
  /// Whether they become zero where the condition holds, or else where it does not.
  bool drops_where_true = true;
};

/// Nothing unless `op` is such a Where, and nothing else needs the results as they were.
std::optional<SoftmaxGuard> find_guard(const Program& program, const Op& op);

}  // namespace nnpa::passes
