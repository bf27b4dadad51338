// Which of the values on the way to a softmax are scores, and which may hold a mask.
#pragma once

#include <vector>

#include "nnpa/runtime/passes/program.hpp"

namespace nnpa::passes {

/// Whether it is a matmul or a convolution of any kind.
inline bool multiplies(const Op& op) {
  return std::ranges::any_of(op.prepared.cost, sim::is_matmul, &ops::Cost::kernel);
}

class MaskAnalysis {
 public:
  explicit MaskAnalysis(const Program& program);

  /// Whether a layer or a function computed the value's numbers, as it does scores. Otherwise they were only
  /// moved and combined from inputs, constants and flags, as those of a mask are.
  bool is_computed(ValueId value) const { return facts(value).computed; }
  /// Whether the value reaches a softmax, and may hold numbers beside which a cell has no room for a score.
  /// It does if such a constant went into it, or if something that is not computed was added at run time.
  bool is_masked(ValueId value) const { return facts(value).masked; }
  /// Whether the operation has an operand that is masked.
  bool reads_mask(const Op& op) const;

 private:
  struct Facts {
    bool computed = false, masked = false;
  };

  Facts facts(ValueId value) const;
  void learn(const Op& op, const std::vector<bool>& reaches_softmax);

  const Program& program_;
  std::vector<Facts> facts_;
  /// By value, whether a constant has been read.
  std::vector<bool> inspected_;
};

}  // namespace nnpa::passes
