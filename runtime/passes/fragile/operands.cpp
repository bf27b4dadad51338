// What the analysis, and the guards of a run, ask about one operation.
#include <cmath>

#include "nnpa/runtime/passes/fragile/cell_fit.hpp"
#include "nnpa/runtime/passes/fragile/fragile.hpp"
#include "nnpa/runtime/passes/patterns.hpp"

namespace nnpa::passes {

bool is_transparent(const Program& program, const Op& op) {
  constexpr std::int64_t kFewTerms = 8;
  if (op.is_view() || is_transparent(op.traits())) return true;
  const auto product = std::ranges::find(op.prepared.cost, ops::HostKernel::matmul_fp32, &ops::Cost::kernel);
  return product != op.prepared.cost.end() &&
         product->items / kFewTerms <= program.type(op.outputs[0]).size();
}

ValueId singular_operand(const Program& program, const Op& op) {
  const std::optional<std::size_t> input = op.traits().numerics.singular_input;
  if (!input || op.input(*input) == kAbsent || program.is_constant(op.input(*input))) return kAbsent;
  if (op.is("Pow")) {
    const double exponent = scalar_value(program, op.input(1)).value_or(-1);
    if (exponent >= 0 && exponent == std::floor(exponent)) return kAbsent;
  }
  return is_float(program.dtype(op.outputs[0])) ? op.input(*input) : kAbsent;
}

Tensor inspect(const Program& program, ValueId value) {
  const bool readable = program.is_readable(value) && program.dtype(value) == DType::float32 &&
                        program.elements(value).size() <= kMostInspected;
  return readable ? program.elements(value).snapshot() : Tensor();
}

}  // namespace nnpa::passes
