// Follows symbolic dimensions through a program, which itself has only concrete ones.
#pragma once

#include <deque>

#include "nnpa/runtime/passes/program.hpp"
#include "nnpa/runtime/passes/symbols/dim.hpp"

namespace nnpa::passes {

/// The program tells it of each operation that is added, by the model or by a rewrite.
class Symbols {
 public:
  explicit Symbols(const Program& program) : program_(&program) {}

  /// A value of which nothing has been said is static.
  const Symbolic& operator[](ValueId value) const;
  /// If the ranks differ, every dimension becomes a new function of `symbolic.depends_on`.
  void set(ValueId value, Symbolic symbolic);

  const SymbolicShape& shape(ValueId value) const { return (*this)[value].shape; }
  /// The product of its dimensions.
  Dim size(ValueId value) const { return product(shape(value)); }
  bool is_static(ValueId value) const { return size(value).is_static(); }
  /// Whether a compiler too would have its elements.
  bool is_constant(ValueId value) const;
  bool provably_same_shape(ValueId a, ValueId b) const;
  /// Element `index` of a value that gives sizes.
  Dim element(ValueId value, std::size_t index) const;

  /// Whether a compiled model would have to compute, on each run, an operation on these constants. Arithmetic
  /// on shapes does not count: it is needed to make the plan, and takes no time to speak of.
  bool is_run_time_work(const ValueIds& inputs, const ops::Prepared& prepared) const;
  /// `inputs` includes those of which only the shape matters.
  void add_operation(const Op& op, const ValueIds& inputs);
  /// An operator that was expanded into others, which knew only concrete sizes.
  void add_composite(const Node& node, const ValueIds& inputs, const ValueIds& outputs);

 private:
  const Program* program_;
  /// By value. It grows when it is read, and a deque keeps earlier references valid.
  mutable std::deque<Symbolic> values_;
};

}  // namespace nnpa::passes
