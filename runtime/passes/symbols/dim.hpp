// A dimension as a compiler knows it before any input is given.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "nnpa/runtime/graph/graph.hpp"

namespace nnpa::passes {

/// A number times a product of unknowns. The number is not kept, since a program also has the concrete sizes:
/// two dimensions are provably equal if they have the same unknowns and the same concrete size. A
/// default-constructed one is static.
class Dim {
 public:
  /// A new unknown, equal to no other. `causes` names what it comes from, for the user.
  static Dim unknown(Strings causes);

  bool is_static() const { return factors_.empty(); }
  /// In alphabetical order, each once.
  Strings causes() const;
  /// Some function of this dimension: a new unknown with the same causes, or static if this one is.
  Dim derived() const { return is_static() ? Dim() : unknown(causes()); }

  Dim operator*(const Dim& other) const;
  /// A new unknown, unless the divisor's unknowns cancel.
  Dim operator/(const Dim& divisor) const;
  bool operator==(const Dim&) const = default;

 private:
  /// Each unknown is known by its address, and they are sorted by that.
  std::vector<std::shared_ptr<const Strings>> factors_;
};

using SymbolicShape = std::vector<Dim>;

Dim product(std::span<const Dim> dims);

/// What a compiler knows of a value.
struct Symbolic {
  SymbolicShape shape;
  /// Not static for a value that a plan has folded into a constant although it depends on an unknown.
  Dim depends_on;
  /// For such a value, if it is short enough to be a shape: each element.
  std::vector<Dim> elements;
};

}  // namespace nnpa::passes
