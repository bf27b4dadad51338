#include "nnpa/runtime/passes/patterns.hpp"

#include <cmath>
#include <limits>
#include <numeric>

namespace nnpa::passes {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

}  // namespace

std::optional<double> scalar_value(const Program& program, ValueId value) {
  if (!program.is_readable(value) || program.elements(value).size() != 1) return std::nullopt;
  return program.elements(value).to_doubles()[0];
}

bool is_scalar(const Program& program, ValueId value, double expected) {
  const std::optional<double> found = scalar_value(program, value);
  if (!found) return false;
  const double tolerance = is_half(program[value].operand.declared) ? 1e-3 : 1e-5;
  return std::abs(*found - expected) <= tolerance * std::abs(expected);
}

std::array<std::pair<ValueId, ValueId>, 2> both_orders(const Op& op) {
  return {{{op.input(0), op.input(1)}, {op.input(1), op.input(0)}}};
}

bool varies_only_along(const Shape& operand, const Shape& shape, std::int64_t axis) {
  const std::int64_t skipped = std::ssize(shape) - std::ssize(operand);
  if (skipped < 0) return false;
  for (std::int64_t i = 0; i < std::ssize(operand); ++i) {
    if (operand[i] != 1 && (i + skipped != axis || operand[i] != shape[axis])) return false;
  }
  return true;
}

ValueId as_vector(Program& program, ValueId value, std::int64_t length) {
  if (program.type(value).size() == length) return program.reshape(value, {length});
  return program.op("Expand", {program.reshape(value, {1}), program.ints({length})});
}

std::optional<Bounds> clamp_bounds(const Program& program, const Op& op) {
  if (op.is("Relu")) return Bounds{0, kInfinity};
  if (!op.is("Clip")) return std::nullopt;
  Bounds bounds{op.attributes().real("min", -kInfinity), op.attributes().real("max", kInfinity)};
  for (const auto& [index, bound] : {std::pair{1, &bounds.low}, std::pair{2, &bounds.high}}) {
    if (op.input(index) == kAbsent) continue;
    const std::optional<double> given = scalar_value(program, op.input(index));
    if (!given) return std::nullopt;
    *bound = static_cast<float>(*given);
  }
  return bounds;
}

std::optional<Bounds> fused_bounds(const Op& op) {
  if (!op.attributes().has("clamp_min") && !op.attributes().has("clamp_max")) return std::nullopt;
  return Bounds{op.attributes().real("clamp_min", -kInfinity), op.attributes().real("clamp_max", kInfinity)};
}

Ints reduced_axes(const Program& program, const Op& op) {
  if (op.input(1) != kAbsent && !program.is_constant(op.input(1))) return {};
  const std::int64_t rank = std::ssize(program.shape(op.input(0)));
  Ints axes = op.input(1) != kAbsent ? program.elements(op.input(1)).to_ints() : op.attributes().ints("axes");
  if (axes.empty() && !op.attributes().flag("noop_with_empty_axes")) {
    axes.resize(rank);
    std::iota(axes.begin(), axes.end(), 0);
  }
  for (std::int64_t& axis : axes) axis = normalize_axis(axis, rank);
  std::ranges::sort(axes);
  return axes;
}

Ints permutation_of(const Program& program, const Op& op) {
  Ints permutation = op.attributes().ints("perm");
  if (permutation.empty()) {
    permutation.resize(program.shape(op.input(0)).size());
    std::iota(permutation.rbegin(), permutation.rend(), 0);
  }
  for (std::int64_t& axis : permutation) axis = normalize_axis(axis, std::ssize(permutation));
  return permutation;
}

}  // namespace nnpa::passes
