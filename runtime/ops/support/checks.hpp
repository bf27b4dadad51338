// Checks on a node's operands and attributes that many operators share.
#pragma once

#include <initializer_list>
#include <string_view>

#include "nnpa/runtime/ops/operator.hpp"

namespace nnpa::ops {

/// Fails unless both inputs have one element type.
void check_same_type(const NodeView& node, std::size_t first, std::size_t second);
void check_type(const NodeView& node, std::size_t input, DType dtype);
/// Fails unless the input has exactly one element. An absent one passes.
void check_single(const NodeView& node, std::size_t input);
void check_min_rank(const NodeView& node, std::size_t input, std::int64_t rank);
/// Fails unless the input is int32 or int64.
void check_index_type(const NodeView& node, std::size_t input);

/// The one element of a value input.
std::int64_t single_integer(const NodeView& node, std::size_t input);
/// Counts negative axes from the end. Fails on one that is out of range or named twice.
Ints distinct_axes(Ints axes, std::int64_t rank);
/// 0, 1, ..., rank - 1.
Ints all_axes(std::int64_t rank);

/// The position of a string attribute among `choices`. The first is the default.
std::size_t attribute_choice(const NodeView& node, std::string_view name,
                             std::initializer_list<std::string_view> choices);
/// The element type that an attribute names. It is unsupported if no tensor can have it.
DType attribute_dtype(const NodeView& node, std::string_view name);

/// Sums and products of sizes that come from the model. They fail on overflow.
std::int64_t add_sizes(std::int64_t a, std::int64_t b);
std::int64_t multiply_sizes(std::int64_t a, std::int64_t b);

}  // namespace nnpa::ops
