#include <ranges>

#include "nnpa/runtime/passes/masks/mask_analysis.hpp"
#include "nnpa/runtime/passes/masks/masks.hpp"

namespace nnpa::passes {

void protect_masks(Program& program, const PassOptions& /*options*/) {
  const MaskAnalysis masks(program);
  // A mask that is given as an input shows no constant, so it is known only by going into a PrepareMask.
  std::vector<bool> goes_into_mask(program.value_count());
  for (Op* op : std::views::reverse(program.schedule())) {
    if (op->is("MaskedSoftmax") || multiplies(*op)) continue;
    const bool is_wanted = std::ranges::any_of(op->outputs, [&](ValueId v) { return goes_into_mask[v]; });
    const bool works_on_scores =
        is_float(program.dtype(op->outputs[0])) &&
        std::ranges::any_of(op->inputs, [&](ValueId v) { return masks.is_computed(v); });
    if (!op->is("PrepareMask") && !masks.reads_mask(*op) && (!is_wanted || works_on_scores)) continue;
    if (op->origin.needs_fp32.empty())
      op->origin.needs_fp32 = "it works on a mask, whose values do not fit 16 bits";
    if (!is_wanted && !op->is("PrepareMask")) continue;
    for (const ValueId input : op->inputs) {
      if (input != kAbsent) goes_into_mask[input] = true;
    }
  }
}

}  // namespace nnpa::passes
