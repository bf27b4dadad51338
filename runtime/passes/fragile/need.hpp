// What a later node needs of a value that a 16-bit cell cannot give.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "nnpa/runtime/ops/operator.hpp"

namespace nnpa::passes {

struct Need {
  /// Each kind includes those before it.
  enum class Kind : std::uint8_t {
    none,
    range,   ///< Numbers that are too small for a cell count.
    digits,  ///< Every digit counts.
  };

  Kind kind = Kind::none;
  /// A clause for the user, which names the node that has the need.
  std::string why;

  explicit operator bool() const { return kind != Kind::none; }
  /// Takes on `other` if it is the stronger need, and returns whether it was.
  bool raise_to(const Need& other);
};

/// What an operation itself needs of one input. `owner` is the model's node that it works for.
Need own_need(const Node& operation, const ops::Operator& definition, std::size_t input, const Node& owner);

/// Whether the numbers in the output are those of the operands, moved, pooled or each changed by itself. What
/// is needed of the output is then needed of the operands too. A layer of a network ends that chain.
bool is_transparent(const ops::Traits& traits);

/// Whether ordinary operands can give a result that is too small for a cell. A need of range ends there.
bool can_make_tiny(const ops::Traits& traits);

/// Whether two values are made, element by element, from a common one, as `x` and `MaxPool(x)` are. Comparing
/// such values is a test for equality, and comparing others is a threshold. `sources_of` gives the operands
/// from which a transparent operation computes a value.
template <typename Value, typename SourcesOf>
bool share_a_source(const Value& a, const Value& b, const SourcesOf& sources_of) {
  const auto nearest_sources = [&](const Value& start) {
    constexpr std::size_t kMost = 32;
    std::vector<Value> found{start};
    for (std::size_t i = 0; i < found.size() && found.size() < kMost; ++i)
      std::ranges::copy(sources_of(found[i]), std::back_inserter(found));
    return found;
  };
  const std::vector<Value> of_a = nearest_sources(a), of_b = nearest_sources(b);
  return std::ranges::find_first_of(of_a, of_b) != of_a.end();
}

/// What such a comparison needs of both operands.
Need need_of_tie(const Node& comparison);

}  // namespace nnpa::passes
