// What a later node needs of a value that a 16-bit cell cannot give.
#pragma once

#include <cstdint>
#include <string>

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

}  // namespace nnpa::passes
