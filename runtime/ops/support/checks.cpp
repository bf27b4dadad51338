#include "nnpa/runtime/ops/support/checks.hpp"

#include <numeric>

namespace nnpa::ops {

void check_same_type(const NodeView& node, std::size_t first, std::size_t second) {
  if (node.dtype(first) == node.dtype(second)) return;
  fail("inputs ", first, " and ", second, " must have one type, but are ", dtype_name(node.dtype(first)),
       " and ", dtype_name(node.dtype(second)));
}

void check_type(const NodeView& node, std::size_t input, DType dtype) {
  if (node.dtype(input) == dtype) return;
  fail("input ", input, " must be ", dtype_name(dtype), ", not ", dtype_name(node.dtype(input)));
}

void check_single(const NodeView& node, std::size_t input) {
  if (!node.has(input) || node.type(input).size() == 1) return;
  fail("input ", input, " must have one element, but has the shape ", node.shape(input));
}

void check_min_rank(const NodeView& node, std::size_t input, std::int64_t rank) {
  require(node.type(input).rank() >= rank, "input ", input, " must have rank ", rank,
          " or more, but has the shape ", node.shape(input));
}

void check_index_type(const NodeView& node, std::size_t input) {
  if (node.dtype(input) == DType::int64 || node.dtype(input) == DType::int32) return;
  fail("input ", input, " must be int32 or int64, not ", dtype_name(node.dtype(input)));
}

std::int64_t single_integer(const NodeView& node, std::size_t input) {
  check_single(node, input);
  return node.value(input).to_ints()[0];
}

Ints distinct_axes(Ints axes, std::int64_t rank) {
  std::vector<char> seen(rank);
  for (std::int64_t& axis : axes) {
    axis = normalize_axis(axis, rank);
    require(seen[axis]++ == 0, "axis ", axis, " is named twice");
  }
  return axes;
}

Ints all_axes(std::int64_t rank) {
  Ints axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

std::size_t attribute_choice(const NodeView& node, std::string_view name,
                             std::initializer_list<std::string_view> choices) {
  const std::string given = node.attributes().string(name, *choices.begin());
  const auto* found = std::find(choices.begin(), choices.end(), given);
  if (found != choices.end()) return found - choices.begin();
  std::string listed;
  for (const std::string_view choice : choices) listed.append(listed.empty() ? "" : ", ").append(choice);
  fail("the attribute ", name, " is \"", given, "\", which is none of ", listed);
}

DType attribute_dtype(const NodeView& node, std::string_view name) {
  const std::int64_t code = node.attributes().integer(name);
  require(code > 0 && code < static_cast<int>(DType::sequence), "the attribute ", name, " is ", code,
          ", which names no element type");
  const auto dtype = static_cast<DType>(code);
  if (element_size(dtype) == 0) unsupported("the element type ", dtype_name(dtype), " is not supported");
  return dtype;
}

std::int64_t add_sizes(std::int64_t a, std::int64_t b) {
  std::int64_t sum = 0;
  require(!__builtin_add_overflow(a, b, &sum), "the size ", a, " + ", b, " overflows");
  return sum;
}

std::int64_t multiply_sizes(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  require(!__builtin_mul_overflow(a, b, &product), "the size ", a, " x ", b, " overflows");
  return product;
}

}  // namespace nnpa::ops
