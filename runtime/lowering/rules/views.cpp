// Reshapes and transposes of tensors that are already tiled: the cells stay where they are.
#include "nnpa/runtime/lowering/rules/rules.hpp"
#include "nnpa/runtime/passes/patterns.hpp"

namespace nnpa::lowering {
namespace {

constexpr const char* kRelabelled = "relabels a tiled tensor without moving it";

DeviceForm lower_transpose(Lowering& node) {
  need(node.producer_tiling(0).has_value(), "the device has no function for Transpose");
  const Ints permutation = passes::permutation_of(node.program(), node.op());
  const Shape output_strides = dense_strides(node.output_shape());
  Shape strides(permutation.size());
  for (std::size_t axis = 0; axis < permutation.size(); ++axis)
    strides[permutation[axis]] = output_strides[axis];
  const std::optional<Tiling> transposed = restride(*node.producer_tiling(0), node.shape(0), strides);
  need(transposed.has_value(), "this transpose cuts through the sticks of its tiled input");
  return {.inputs = {node.producer_tiling(0)}, .outputs = {transposed}, .note = kRelabelled};
}

}  // namespace

DeviceForm lower_view(Lowering& node) {
  need(node.producer_tiling(0).has_value(), "changes only the shape");
  return {.inputs = {node.producer_tiling(0)}, .outputs = {node.producer_tiling(0)}, .note = kRelabelled};
}

void add_view_rules(Rules& rules) { rules["Transpose"] = {lower_transpose}; }

}  // namespace nnpa::lowering
