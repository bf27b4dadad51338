// GELU is x/2 * (1 + gate(x)), and exporters multiply its factors in every order.
#include <cmath>
#include <numbers>

#include "nnpa/runtime/passes/passes.hpp"
#include "nnpa/runtime/passes/patterns.hpp"

namespace nnpa::passes {
namespace {

// A product of values and one number.
struct Product {
  double coefficient = 1;
  ValueIds factors;
};

// Multiplies `value` into `product`, looking through Mul, Div by a number and cubes, but not into `x`.
void collect_factors(const Program& program, ValueId value, ValueId x, Product& product, int depth = 0) {
  constexpr int kMaxDepth = 4;
  const Op* op = value == x || depth > kMaxDepth ? nullptr : program[value].producer;
  if (const auto number = scalar_value(program, value)) {
    product.coefficient *= *number;
  } else if (op != nullptr && program.producer(value, "Mul") != nullptr) {
    for (const ValueId input : op->inputs) collect_factors(program, input, x, product, depth + 1);
  } else if (op != nullptr && op->is("Div") && scalar_value(program, op->input(1))) {
    product.coefficient /= *scalar_value(program, op->input(1));
    collect_factors(program, op->input(0), x, product, depth + 1);
  } else if (op != nullptr && op->is("Pow") && op->input(0) == x && is_scalar(program, op->input(1), 3)) {
    product.factors.insert(product.factors.end(), 3, x);
  } else {
    product.factors.push_back(value);
  }
}

// Whether value = coefficient * the factors, in any order.
bool is_product(const Program& program, ValueId value, ValueId x, double coefficient,
                const ValueIds& factors) {
  Product product;
  collect_factors(program, value, x, product);
  const double tolerance = is_half(program[x].operand.declared) ? 1e-3 : 1e-4;
  return std::abs(product.coefficient / coefficient - 1) <= tolerance &&
         std::ranges::is_permutation(product.factors, factors);
}

// The operand beside a number in a Mul or a Div.
ValueId unscaled(const Program& program, ValueId value) {
  if (const Op* div = program.producer(value, "Div")) return div->input(0);
  const Op* mul = program.producer(value, "Mul");
  if (mul == nullptr) return kAbsent;
  return mul->input(program.is_constant(mul->input(0)) ? 1 : 0);
}

// The x of erf(x / sqrt 2).
ValueId erf_argument(const Program& program, const Op& erf) {
  const ValueId x = unscaled(program, erf.input(0));
  return x != kAbsent && is_product(program, erf.input(0), x, 1 / std::numbers::sqrt2, {x}) ? x : kAbsent;
}

// The x of tanh(sqrt(2 / pi) * (x + 0.044715 x^3)).
ValueId tanh_argument(const Program& program, const Op& tanh) {
  const ValueId inner = unscaled(program, tanh.input(0));
  const Op* sum = program.producer(inner, "Add");
  if (sum == nullptr || !is_product(program, tanh.input(0), inner, std::sqrt(2 / std::numbers::pi), {inner}))
    return kAbsent;
  for (const auto& [x, cubic] : both_orders(*sum)) {
    if (is_product(program, cubic, x, 0.044715, {x, x, x})) return x;
  }
  return kAbsent;
}

}  // namespace

ValueIds recognize_gelu(Program& program, const Op& op) {
  const ValueId result = op.outputs[0];
  if (!(op.is("Mul") || op.is("Div")) || program.dtype(result) != DType::float32) return {};
  Product whole;
  collect_factors(program, result, kAbsent, whole);
  for (const ValueId factor : whole.factors) {
    const Op* one_plus = program.fusable(factor, "Add");
    if (one_plus == nullptr) continue;
    for (const auto& [gate, one] : both_orders(*one_plus)) {
      const Op* erf = program.fusable(gate, "Erf");
      const Op* tanh = program.fusable(gate, "Tanh");
      if (!is_scalar(program, one, 1) || (erf == nullptr && tanh == nullptr)) continue;
      const ValueId x = erf != nullptr ? erf_argument(program, *erf) : tanh_argument(program, *tanh);
      if (x == kAbsent || program.shape(x) != program.shape(result) ||
          !is_product(program, result, x, 0.5, {x, factor}))
        continue;
      program.attribute_to(erf != nullptr ? *erf : *tanh);
      return {program.op("Gelu", {x}, {{"approximate", std::string(erf != nullptr ? "none" : "tanh")}})};
    }
  }
  return {};
}

}  // namespace nnpa::passes
