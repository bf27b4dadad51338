#include "nnpa/runtime/plan/masks.hpp"

#include <array>
#include <optional>

namespace nnpa::plan {
namespace {

// The mask value of the first BERT models. DLFloat16's steps are 16 wide there.
constexpr float kWeakestMask = -10000;

// These bring a mask in from a constant.
constexpr auto kMaskSources =
    std::to_array<std::string_view>({"Add", "Sub", "Mul", "Sum", "Min", "Where", "Pad", "Concat", "Expand"});
// These hand it on. Anything else, a softmax above all, ends it.
constexpr auto kMaskCarriers = std::to_array<std::string_view>(
    {"Div", "Max", "Neg", "Cast", "Transpose", "Slice", "Split", "Gather", "Tile", "Trilu", "ScatterND"});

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
    const auto is = [&](std::string_view name) { return op->is(name); };
    const bool is_source = std::ranges::any_of(kMaskSources, is);
    bool masked = false;
    for (const passes::ValueId input : op->inputs) {
      if (input == passes::kAbsent || (program.is_constant(input) && !is_source)) continue;
      if (!masked_value[input])
        masked_value[input] = program.is_constant(input) && holds_mask(program.elements(input), largest);
      masked |= *masked_value[input];
    }
    masked_operation.push_back(masked);
    const bool hands_on = masked && (is_source || op->is_view() || std::ranges::any_of(kMaskCarriers, is));
    for (const passes::ValueId output : op->outputs)
      masked_value[output] = hands_on && is_float(program.dtype(output));
  }
  return masked_operation;
}

}  // namespace nnpa::plan
