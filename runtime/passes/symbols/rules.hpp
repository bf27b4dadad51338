// What each operator does to symbolic dimensions.
#pragma once

#include "nnpa/runtime/passes/symbols/symbols.hpp"

namespace nnpa::passes {

/// An operator whose operands are known, concretely and symbolically.
struct SymbolicNode {
  const Program& program;
  const Symbols& symbols;
  const Node& node;
  const ValueIds& inputs;

  ValueId input(std::size_t index) const { return index < inputs.size() ? inputs[index] : kAbsent; }
  const Shape& sizes(std::size_t index) const { return program.shape(inputs.at(index)); }
  const SymbolicShape& dims(std::size_t index) const { return symbols.shape(inputs.at(index)); }
  /// A list that is an attribute in older opsets and an input in newer ones.
  Ints ints(std::string_view attribute, std::size_t index) const;
};

/// The dimensions of an output whose concrete shape is `sizes`. Nothing if the operator has no rule of its
/// own.
std::optional<SymbolicShape> infer_dims(const SymbolicNode& node, const Shape& sizes);
/// For any other operator: an axis that keeps its size keeps its dimension.
SymbolicShape guess_dims(const SymbolicNode& node, const Shape& sizes);

/// The elements of a short folded output, such as a shape.
std::vector<Dim> infer_elements(const SymbolicNode& node, const Op& op, std::size_t output);

/// Whether each output element comes from the operands' elements at the same position, after broadcasting.
bool is_elementwise(std::string_view op);

}  // namespace nnpa::passes
