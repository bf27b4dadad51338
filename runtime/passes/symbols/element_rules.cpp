// Arithmetic on shapes: which dimension each element of a short tensor is.
#include <numeric>

#include "nnpa/runtime/passes/folding.hpp"
#include "nnpa/runtime/passes/symbols/rules.hpp"

namespace nnpa::passes {
namespace {

std::vector<Dim> shape_elements(const SymbolicNode& node, std::int64_t count) {
  const SymbolicShape& dims = node.dims(0);
  const std::int64_t start = node.node.attributes.integer("start", 0);
  const std::int64_t rank = std::ssize(dims);
  const auto first = dims.begin() + std::clamp<std::int64_t>(start < 0 ? start + rank : start, 0, rank);
  return {first, first + count};
}

// Gather, Slice, Concat and the like: the operator's own kernel, run on the elements' positions, says where
// each one goes.
std::optional<std::vector<Dim>> moved_elements(const SymbolicNode& node, const Op& op, std::size_t output) {
  constexpr std::int64_t kMostPositions = 100;  // They must fit any element type.
  std::vector<Dim> pool;
  std::vector<Tensor> operands;
  for (const ValueId input : op.inputs) {
    const bool is_moved = operands.empty() || op.traits().flow == ops::Flow::joins;
    operands.push_back(input == kAbsent ? Tensor() : node.program.elements(input));
    if (input == kAbsent) continue;
    if (!is_moved) {
      if (!node.symbols.is_constant(input)) return std::nullopt;
      continue;
    }
    const TensorType type = node.program.type(input);
    if (type.dtype == DType::boolean || std::ssize(pool) + type.size() > kMostPositions) return std::nullopt;
    Ints positions(type.size());
    std::iota(positions.begin(), positions.end(), std::ssize(pool));
    for (std::size_t i = 0; i < positions.size(); ++i) pool.push_back(node.symbols.element(input, i));
    operands.back() = evaluate("Cast", {Tensor::of<std::int64_t>(type.shape, positions)},
                               {{"to", static_cast<std::int64_t>(type.dtype)}});
  }
  std::vector<Dim> elements;
  for (const std::int64_t position : run_once(op.prepared, operands)[output].to_ints())
    elements.push_back(pool.at(position));
  return elements;
}

// Every operand has one element or as many as the output.
Dim combined_element(const SymbolicNode& node, std::size_t index) {
  const auto position = [&](std::size_t input) { return element_count(node.sizes(input)) == 1 ? 0 : index; };
  const auto dim = [&](std::size_t input) {
    return node.symbols.element(node.inputs[input], position(input));
  };
  const auto number = [&](std::size_t input) {
    return node.program.elements(node.inputs[input]).to_doubles()[position(input)];
  };
  const std::string& op = node.node.op;
  if (op == "Cast") return dim(0);
  if (op == "Mul") return dim(0) * dim(1);
  // PyTorch spells expand() as Where(Equal(shape, -1), 1, shape), and no dimension is negative.
  if (op == "Equal" && dim(1).is_static() && number(1) < 0) return {};
  if (op == "Where" && dim(0).is_static()) return dim(number(0) != 0 ? 1 : 2);
  Dim all;
  for (std::size_t input = 0; input < node.inputs.size(); ++input) {
    if (node.inputs[input] != kAbsent) all = all * dim(input);
  }
  return all.derived();
}

}  // namespace

std::vector<Dim> infer_elements(const SymbolicNode& node, const Op& op, std::size_t output) {
  const std::int64_t count = node.program.type(op.outputs[output]).size();
  if (op.is("Shape")) return shape_elements(node, count);
  if (op.is("Size")) return {product(node.dims(0))};
  const ops::Flow flow = op.traits().flow;
  if (count > 0 && ops::keeps_values(flow) && flow != ops::Flow::converts) {
    // A view has dropped the operands that gave its shape.
    if (std::optional<std::vector<Dim>> moved = moved_elements(node, op, output)) return *moved;
  }

  bool aligned = is_elementwise(op.node.op);
  Dim unknowns;
  for (const ValueId input : node.inputs) {
    if (input == kAbsent) continue;
    const std::int64_t size = node.program.type(input).size();
    aligned &= node.program.is_constant(input) && (size == 1 || size == count);
    unknowns = unknowns * node.symbols[input].depends_on;
  }
  std::vector<Dim> elements(count);
  for (std::size_t i = 0; i < elements.size(); ++i)
    elements[i] = aligned ? combined_element(node, i) : unknowns.derived();
  return elements;
}

}  // namespace nnpa::passes
