// Finds the constants before a tensor that can take over a change of scale in its channels.
#pragma once

#include "nnpa/runtime/studies/quantize/graph_editor.hpp"
#include "nnpa/runtime/studies/quantize/products.hpp"

namespace nnpa::quantizer {

/// A constant operand that has the tensor's channels along one of its axes.
struct ChannelOperand {
  const Node* node = nullptr;
  std::size_t input = 0;
  std::int64_t axes_after = 0;
};

/// Dividing these constants by a positive number for each channel divides the tensor by it, exactly.
struct FoldingSite {
  std::vector<ChannelOperand> operands;
  /// Whether the first of them is added last, so that it can also take over a shift.
  bool shifts = false;
  /// The values that change, the tensor among them.
  Strings values;
};

/// For the input of `reader`, which has `rank` axes. It gives nothing unless the way back ends at a gain or
/// at weights, and no other node reads a value on that way. The input's own readers are the caller's concern.
std::optional<FoldingSite> find_folding_site(const GraphIndex& index, const Product& reader,
                                             std::int64_t rank);

/// Makes the tensor (x - shift) / divisor. `shifts` is empty unless the site can take them.
void fold_into(GraphEditor& editor, const FoldingSite& site, const Floats& shifts, const Floats& divisors);

/// Replaces the operand c by (c - shift) * factor, where the shifts may be empty.
void rescale_operand(GraphEditor& editor, const ChannelOperand& operand, const Floats& shifts,
                     const Floats& factors);

Floats reciprocals(Floats numbers);

}  // namespace nnpa::quantizer
