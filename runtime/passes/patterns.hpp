// Questions that rewrites and lowerings ask about a program.
#pragma once

#include <array>
#include <optional>
#include <utility>

#include "nnpa/runtime/passes/program.hpp"

namespace nnpa::passes {

/// The number in a constant of one element.
std::optional<double> scalar_value(const Program& program, ValueId value);

/// Whether it is a constant of one element, near `expected` even after rounding to fp16.
bool is_scalar(const Program& program, ValueId value, double expected);

/// A commutative operation's operands, in both orders.
std::array<std::pair<ValueId, ValueId>, 2> both_orders(const Op& op);

/// Whether `operand`, broadcast against `shape`, varies along `axis` alone and leaves the shape as it is.
bool varies_only_along(const Shape& operand, const Shape& shape, std::int64_t axis);

/// `value`, which has one element or `length` of them, as a vector of that length.
ValueId as_vector(Program& program, ValueId value, std::int64_t length);

struct Bounds {
  float low = 0, high = 0;
};

/// The bounds of a Relu, or of a Clip if they are constant. An open side is infinite.
std::optional<Bounds> clamp_bounds(const Program& program, const Op& op);

/// The bounds that were fused into a convolution or a matmul, if any.
std::optional<Bounds> fused_bounds(const Op& op);

/// A reduction's axes, non-negative and ascending; none if they are not constant or nothing is reduced.
Ints reduced_axes(const Program& program, const Op& op);

/// A Transpose's permutation, with its default filled in.
Ints permutation_of(const Program& program, const Op& op);

}  // namespace nnpa::passes
