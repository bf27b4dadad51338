#include "nnpa/runtime/plan/placement/protection.hpp"

#include "nnpa/runtime/passes/fragile/fragile.hpp"

namespace nnpa::plan {

std::string why_fp32_is_needed(const passes::Op& op, const lowering::DeviceForm& form,
                               isa::CellFormat format) {
  if (!op.origin.needs_fp32.empty()) return op.origin.needs_fp32;
  const bool is_layer = !passes::is_transparent(op.traits());
  for (const lowering::WeightsHandle& weights : form.weights) {
    const passes::CellFit fit = weights->inspect(format);
    if (fit.overflows) return "a constant is too large for a cell";
    // A layer's bias of nearly zero is common, and no loss.
    if (fit.vanishes && !(is_layer && weights->is_row())) return "a constant is too small for a cell";
  }
  return "";
}

}  // namespace nnpa::plan
