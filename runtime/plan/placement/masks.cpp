#include "nnpa/runtime/plan/placement/masks.hpp"

#include <optional>

namespace nnpa::plan {
namespace {

// The mask value of the first BERT models. DLFloat16's steps are 16 wide there.
constexpr float kWeakestMask = -10000;

bool holds_mask(const Tensor& constant, float largest) {
  if (constant.dtype() != DType::float32) return false;
  const Tensor loaded = constant.snapshot();
  return !std::ranges::all_of(loaded.values<float>(),
                              [&](float x) { return x > kWeakestMask && x <= largest; });
}

}  // namespace

std::vector<bool> find_masked_operations(const passes::Program& program, float largest) {
  std::vector<std::optional<bool>> masked_value(program.value_count());
  std::vector<bool> masked_operation;
  for (const passes::Op* op : program.schedule()) {
    const bool is_source = op->traits().masks == ops::MaskFlow::introduces;
    bool masked = false;
    for (const passes::ValueId input : op->inputs) {
      if (input == passes::kAbsent || (program.is_constant(input) && !is_source)) continue;
      if (!masked_value[input])
        masked_value[input] = program.is_constant(input) && holds_mask(program.elements(input), largest);
      masked |= *masked_value[input];
    }
    masked_operation.push_back(masked);
    const bool carries = masked && (op->is_view() || op->traits().masks != ops::MaskFlow::ends);
    for (const passes::ValueId output : op->outputs)
      masked_value[output] = carries && is_float(program.dtype(output));
  }
  return masked_operation;
}

}  // namespace nnpa::plan
