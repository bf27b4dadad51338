// Which dimensions of an operator's output are static, and which are provably those of an operand.
#include <map>
#include <numeric>
#include <set>

#include "nnpa/runtime/passes/symbols/rules.hpp"

namespace nnpa::passes {
namespace {

using ShapeRule = SymbolicShape (*)(const SymbolicNode&, const Shape& sizes);

// Two unknowns give a third, since either may turn out to be 1. A static size other than 1 settles the
// matter.
SymbolicShape broadcast_dims(const SymbolicNode& node, std::span<const std::size_t> operands,
                             std::size_t rank, std::size_t skipped = 0) {
  SymbolicShape result(rank);
  for (std::size_t from_end = 1; from_end <= rank; ++from_end) {
    Dim& dim = result[rank - from_end];
    for (const std::size_t operand : operands) {
      if (node.input(operand) == kAbsent || node.dims(operand).size() < from_end + skipped) continue;
      const std::size_t axis = node.dims(operand).size() - from_end - skipped;
      const Dim& given = node.dims(operand)[axis];
      if (!given.is_static()) {
        dim = dim.is_static() || dim == given ? given : (dim * given).derived();
      } else if (node.sizes(operand)[axis] != 1) {
        dim = {};
        break;
      }
    }
  }
  return result;
}

SymbolicShape elementwise_dims(const SymbolicNode& node, const Shape& sizes) {
  std::vector<std::size_t> all(node.inputs.size());
  std::iota(all.begin(), all.end(), 0);
  return broadcast_dims(node, all, sizes.size());
}

template <std::size_t kInput>
SymbolicShape dims_of(const SymbolicNode& node, const Shape&) {
  return node.dims(kInput);
}

template <std::size_t kB>
SymbolicShape matmul_dims(const SymbolicNode& node, const Shape& sizes) {
  const SymbolicShape &a = node.dims(0), &b = node.dims(kB);
  const std::size_t matrix_axes = (a.size() > 1 ? 1 : 0) + (b.size() > 1 ? 1 : 0);
  SymbolicShape result =
      broadcast_dims(node, std::array<std::size_t, 2>{0, kB}, sizes.size() - matrix_axes, 2);
  if (a.size() > 1) result.push_back(a[a.size() - (node.node.attributes.flag("transpose_a") ? 1 : 2)]);
  if (b.size() > 1) result.push_back(b[b.size() - (node.node.attributes.flag("transpose_b") ? 2 : 1)]);
  return result;
}

// For a reshape that the runtime has made, which has only numbers. Each unknown goes to the axis in which its
// elements start.
SymbolicShape regrouped_dims(const SymbolicNode& node, const Shape& sizes) {
  SymbolicShape result(sizes.size());
  const Shape& from = node.sizes(0);
  std::size_t to = 0;
  std::int64_t before = 1, covered = 1;
  for (std::size_t axis = 0; axis < from.size() && !sizes.empty(); before *= from[axis++]) {
    const auto is_passed = [&] {
      return covered * sizes[to] <= before && (from[axis] != 1 || sizes[to] != 1);
    };
    while (to + 1 < sizes.size() && is_passed()) covered *= sizes[to++];
    result[to] = result[to] * node.dims(0)[axis];
    if (from[axis] == 1 && sizes[to] == 1 && to + 1 < sizes.size()) ++to;
  }
  return result;
}

SymbolicShape reshape_dims(const SymbolicNode& node, const Shape& sizes) {
  if (node.node.opset == kLatestOpset) return regrouped_dims(node, sizes);
  const Ints asked = node.ints("shape", 1);
  SymbolicShape result(sizes.size());
  std::optional<std::size_t> open;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    result[axis] = node.symbols.element(node.inputs[1], axis);
    if (!result[axis].is_static()) continue;
    if (asked[axis] == -1) open = axis;
    if (asked[axis] == 0 && !node.node.attributes.flag("allowzero")) result[axis] = node.dims(0)[axis];
  }
  if (open) result[*open] = product(node.dims(0)) / product(result);
  return result;
}

SymbolicShape flatten_dims(const SymbolicNode& node, const Shape&) {
  const std::span<const Dim> dims = node.dims(0);
  const std::int64_t axis = node.node.attributes.integer("axis", 1);
  const std::size_t split = axis < 0 ? axis + std::ssize(dims) : axis;
  return {product(dims.first(split)), product(dims.subspan(split))};
}

std::set<std::int64_t> axis_set(const Ints& axes, std::size_t rank) {
  std::set<std::int64_t> set;
  for (const std::int64_t axis : axes) set.insert(normalize_axis(axis, static_cast<std::int64_t>(rank)));
  return set;
}

SymbolicShape without_axes(const SymbolicShape& dims, const std::set<std::int64_t>& axes, bool leaves_ones) {
  SymbolicShape result;
  for (std::int64_t axis = 0; axis < std::ssize(dims); ++axis) {
    if (!axes.contains(axis) || leaves_ones) result.push_back(axes.contains(axis) ? Dim() : dims[axis]);
  }
  return result;
}

SymbolicShape squeeze_dims(const SymbolicNode& node, const Shape&) {
  std::set<std::int64_t> axes = axis_set(node.ints("axes", 1), node.dims(0).size());
  const bool all_ones = axes.empty();
  for (std::int64_t axis = 0; all_ones && axis < std::ssize(node.sizes(0)); ++axis) {
    if (node.sizes(0)[axis] == 1) axes.insert(axis);
  }
  return without_axes(node.dims(0), axes, false);
}

SymbolicShape unsqueeze_dims(const SymbolicNode& node, const Shape& sizes) {
  SymbolicShape result = node.dims(0);
  for (const std::int64_t axis : axis_set(node.ints("axes", 1), sizes.size()))
    result.insert(result.begin() + axis, Dim());
  return result;
}

SymbolicShape reduce_dims(const SymbolicNode& node, const Shape& sizes) {
  const Attributes& attributes = node.node.attributes;
  const Ints axes =
      node.node.op.starts_with("Arg") ? Ints{attributes.integer("axis", 0)} : node.ints("axes", 1);
  if (axes.empty() && !attributes.flag("noop_with_empty_axes")) return SymbolicShape(sizes.size());
  return without_axes(node.dims(0), axis_set(axes, node.dims(0).size()), attributes.flag("keepdims", true));
}

SymbolicShape transpose_dims(const SymbolicNode& node, const Shape& sizes) {
  SymbolicShape result(node.dims(0).rbegin(), node.dims(0).rend());
  const Ints permutation = node.node.attributes.ints("perm");
  for (std::size_t axis = 0; axis < permutation.size(); ++axis)
    result[axis] = node.dims(0)[normalize_axis(permutation[axis], std::ssize(sizes))];
  return result;
}

SymbolicShape concat_dims(const SymbolicNode& node, const Shape& sizes) {
  SymbolicShape result = node.dims(0);
  const std::size_t joined = normalize_axis(node.node.attributes.integer("axis", 1), std::ssize(sizes));
  for (std::size_t input = 1; input < node.inputs.size(); ++input) {
    if (node.input(input) == kAbsent || node.dims(input).size() != result.size()) continue;
    for (std::size_t axis = 0; axis < result.size(); ++axis) {
      const Dim& given = node.dims(input)[axis];
      if (axis == joined) {
        result[axis] = (result[axis] * given).derived();
      } else if (given.is_static()) {
        result[axis] = {};
      }
    }
  }
  return result;
}

SymbolicShape gather_dims(const SymbolicNode& node, const Shape&) {
  SymbolicShape result = node.dims(0);
  const auto at =
      result.begin() + normalize_axis(node.node.attributes.integer("axis", 0), std::ssize(result));
  result.insert(result.erase(at), node.dims(1).begin(), node.dims(1).end());
  return result;
}

SymbolicShape gather_nd_dims(const SymbolicNode& node, const Shape& sizes) {
  SymbolicShape result(node.dims(1).begin(), node.dims(1).end() - 1);
  const std::int64_t rest = std::ssize(sizes) - std::ssize(result);
  result.insert(result.end(), node.dims(0).end() - rest, node.dims(0).end());
  return result;
}

// What element `index` of each of these inputs depends on. An attribute in its place is static.
Dim unknowns_at(const SymbolicNode& node, std::initializer_list<std::size_t> inputs, std::size_t index) {
  Dim all;
  for (const std::size_t input : inputs) {
    if (node.input(input) != kAbsent) all = all * node.symbols.element(node.inputs[input], index);
  }
  return all;
}

SymbolicShape slice_dims(const SymbolicNode& node, const Shape& sizes) {
  SymbolicShape result = node.dims(0);
  const Ints starts = node.ints("starts", 1), ends = node.ints("ends", 2), axes = node.ints("axes", 3);
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const std::size_t axis = axes.empty() ? i : normalize_axis(axes[i], std::ssize(sizes));
    const Dim bounds = unknowns_at(node, {1, 2, 4}, i);
    const bool whole =
        bounds.is_static() && starts[i] == 0 && ends[i] >= INT32_MAX && sizes[axis] == node.sizes(0)[axis];
    if (!whole) result[axis] = (result[axis] * bounds).derived();
  }
  return result;
}

SymbolicShape expand_dims(const SymbolicNode& node, const Shape& sizes) {
  SymbolicShape result = broadcast_dims(node, std::array<std::size_t, 1>{0}, sizes.size());
  const Ints asked = node.ints("shape", 1);
  const Shape& from = node.sizes(0);
  for (std::size_t from_end = 1; from_end <= asked.size(); ++from_end) {
    const Dim given = node.symbols.element(node.inputs[1], asked.size() - from_end);
    Dim& dim = result[sizes.size() - from_end];
    const bool is_settled = dim.is_static() && from_end <= from.size() && from[from.size() - from_end] != 1;
    // The runtime's own expansions repeat an operand's sizes as plain numbers.
    const bool is_repeated = node.node.opset == kLatestOpset && !dim.is_static();
    if (!is_settled && !is_repeated && (!given.is_static() || asked[asked.size() - from_end] != 1))
      dim = given;
  }
  return result;
}

SymbolicShape given_dims(const SymbolicNode& node, const Shape& sizes) {
  SymbolicShape result;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) result.push_back(unknowns_at(node, {0}, axis));
  return result;
}

SymbolicShape tile_dims(const SymbolicNode& node, const Shape& sizes) {
  SymbolicShape result = node.dims(0);
  for (std::size_t axis = 0; axis < sizes.size(); ++axis)
    result[axis] = result[axis] * unknowns_at(node, {1}, axis);
  return result;
}

SymbolicShape range_dims(const SymbolicNode& node, const Shape& sizes) {
  const Dim limit = unknowns_at(node, {1}, 0), others = unknowns_at(node, {0, 2}, 0);
  const bool counts_up_to_it = others.is_static() && node.ints("limit", 1) == sizes;
  return {counts_up_to_it ? limit : (limit * others).derived()};
}

SymbolicShape resize_dims(const SymbolicNode& node, const Shape& sizes) {
  const bool is_given = node.input(3) != kAbsent && element_count(node.sizes(3)) == std::ssize(sizes);
  if (!is_given) return guess_dims(node, sizes);
  SymbolicShape result;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) result.push_back(unknowns_at(node, {3}, axis));
  return result;
}

SymbolicShape global_pool_dims(const SymbolicNode& node, const Shape& sizes) {
  SymbolicShape result(sizes.size());
  std::copy_n(node.dims(0).begin(), 2, result.begin());
  return result;
}

SymbolicShape convolution_dims(const SymbolicNode& node, const Shape& sizes) {
  SymbolicShape result = guess_dims(node, sizes);
  result[1] = {};
  return result;
}

// Every state is (steps, directions, batch, hidden), and the last ones have no steps.
SymbolicShape recurrent_dims(const SymbolicNode& node, const Shape& sizes) {
  const SymbolicShape& x = node.dims(0);
  if (node.node.attributes.flag("layout")) return {x[0], x[1], Dim(), Dim()};
  return sizes.size() == 4 ? SymbolicShape{x[0], Dim(), x[1], Dim()} : SymbolicShape{Dim(), x[1], Dim()};
}

const std::map<std::string_view, ShapeRule>& shape_rules() {
  static const std::map<std::string_view, ShapeRule> rules{
      {"ArgMax", reduce_dims},
      {"ArgMin", reduce_dims},
      {"Concat", concat_dims},
      {"ConstantOfShape", given_dims},
      {"Conv", convolution_dims},
      {"ConvTranspose", convolution_dims},
      {"Expand", expand_dims},
      {"Flatten", flatten_dims},
      {"FusedMatMul", matmul_dims<1>},
      {"GRU", recurrent_dims},
      {"Gather", gather_dims},
      {"GatherElements", dims_of<1>},
      {"GatherND", gather_nd_dims},
      {"GlobalAveragePool", global_pool_dims},
      {"GlobalMaxPool", global_pool_dims},
      {"GroupNormalization", dims_of<0>},
      {"Hardmax", dims_of<0>},
      {"InstanceNormalization", dims_of<0>},
      {"LRN", dims_of<0>},
      {"LSTM", recurrent_dims},
      {"LogSoftmax", dims_of<0>},
      {"MatMul", matmul_dims<1>},
      {"QuantizedConv", convolution_dims},
      {"QuantizedMatMul", matmul_dims<3>},
      {"RNN", recurrent_dims},
      {"Range", range_dims},
      {"Reshape", reshape_dims},
      {"Resize", resize_dims},
      {"RotaryEmbedding", dims_of<0>},
      {"Slice", slice_dims},
      {"Softmax", dims_of<0>},
      {"Squeeze", squeeze_dims},
      {"Tile", tile_dims},
      {"Transpose", transpose_dims},
      {"Unsqueeze", unsqueeze_dims},
  };
  return rules;
}

}  // namespace

Ints SymbolicNode::ints(std::string_view attribute, std::size_t index) const {
  return input(index) != kAbsent ? program.elements(inputs[index]).to_ints()
                                 : node.attributes.ints(attribute);
}

bool is_elementwise(std::string_view op) {
  static const std::set<std::string_view> names{"Abs",
                                                "Acos",
                                                "Acosh",
                                                "Add",
                                                "And",
                                                "Asin",
                                                "Asinh",
                                                "Atan",
                                                "Atanh",
                                                "BitShift",
                                                "BitwiseAnd",
                                                "BitwiseNot",
                                                "BitwiseOr",
                                                "BitwiseXor",
                                                "Cast",
                                                "Ceil",
                                                "Celu",
                                                "Clip",
                                                "Cos",
                                                "Cosh",
                                                "Div",
                                                "Elu",
                                                "Equal",
                                                "Erf",
                                                "Exp",
                                                "Floor",
                                                "Gelu",
                                                "Greater",
                                                "GreaterOrEqual",
                                                "HardSigmoid",
                                                "HardSwish",
                                                "IsInf",
                                                "IsNaN",
                                                "LeakyRelu",
                                                "Less",
                                                "LessOrEqual",
                                                "Log",
                                                "Max",
                                                "Min",
                                                "Mish",
                                                "Mod",
                                                "Mul",
                                                "Neg",
                                                "Not",
                                                "Or",
                                                "PRelu",
                                                "Pow",
                                                "Reciprocal",
                                                "Relu",
                                                "Round",
                                                "Selu",
                                                "Shrink",
                                                "Sigmoid",
                                                "Sign",
                                                "Sin",
                                                "Sinh",
                                                "Softplus",
                                                "Softsign",
                                                "Sqrt",
                                                "Sub",
                                                "Swish",
                                                "Tan",
                                                "Tanh",
                                                "ThresholdedRelu",
                                                "Where",
                                                "Xor"};
  return names.contains(op);
}

std::optional<SymbolicShape> infer_dims(const SymbolicNode& node, const Shape& sizes) {
  const std::string& op = node.node.op;
  if (op == "Shape" || op == "Size" || op == "FindScale") return SymbolicShape(sizes.size());
  if (is_elementwise(op)) return elementwise_dims(node, sizes);
  if (op.starts_with("Reduce")) return reduce_dims(node, sizes);
  const auto rule = shape_rules().find(op);
  if (rule == shape_rules().end()) return std::nullopt;
  return rule->second(node, sizes);
}

SymbolicShape guess_dims(const SymbolicNode& node, const Shape& sizes) {
  SymbolicShape result(sizes.size());
  if (node.input(0) == kAbsent) return result;
  Dim parameters;
  for (const std::size_t input : ops::Registry::instance().find(node.node)->value_inputs) {
    const ValueId value = node.input(input);
    if (value == kAbsent || node.symbols.is_constant(value)) continue;
    parameters = parameters * (node.program.is_constant(value) ? node.symbols[value].depends_on
                                                               : node.symbols.element(value, 0));
  }
  const Shape& from = node.sizes(0);
  for (std::size_t axis = 0; axis < std::min(sizes.size(), from.size()); ++axis) {
    const Dim& dim = node.dims(0)[axis];
    result[axis] = sizes[axis] == from[axis] ? dim : (dim * parameters).derived();
  }
  return result;
}

}  // namespace nnpa::passes
