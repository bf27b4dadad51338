// The compiler's first rewrites, which leave fewer kinds of operator.
#include <bit>
#include <cmath>
#include <numeric>

#include "nnpa/runtime/passes/passes.hpp"
#include "nnpa/runtime/passes/patterns.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/rewrites.hpp"

namespace nnpa::stacks::onnx_mlir {
namespace {

// A view goes only if it provably changes nothing: one that fixes a symbolic size tells the compiler
// something.
ValueIds join_views(Program& program, const Op& op) {
  if (!op.is_view()) return passes::simplify_views(program, op);
  ValueId source = op.input(0);
  const Op* before = program.is_constant(source) ? nullptr : program[source].producer;
  if (before != nullptr && before->is_view()) source = before->input(0);
  if (program.symbols()->provably_same_shape(source, op.outputs[0])) return {source};
  if (source == op.input(0)) return {};
  return {reshape_like(program, source, op.outputs[0])};
}

ValueIds multiply_out_power(Program& program, const Op& op) {
  constexpr double kLargestExponent = 64;
  const ValueId x = op.input(0);
  const double exponent = passes::scalar_value(program, op.input(1)).value_or(0);
  if (exponent < 1 || exponent > kLargestExponent || exponent != std::floor(exponent) ||
      !program.symbols()->is_constant(op.input(1)) || program.shape(x) != program.shape(op.outputs[0])) {
    return {};
  }
  const auto power = static_cast<unsigned>(exponent);
  ValueId result = x;
  for (unsigned bit = std::bit_floor(power) / 2; bit != 0; bit /= 2) {
    result = program.op("Mul", {result, result});
    if ((power & bit) != 0) result = program.op("Mul", {result, x});
  }
  return {result};
}

ValueIds fold_or_split_batch_norm(Program& program, const Op& op) {
  if (program.fusable(op.input(0), "Conv") != nullptr) {
    if (ValueIds folded = passes::fuse_affine(program, op); !folded.empty()) return folded;
  }
  const std::optional<passes::Affine> affine = passes::batch_norm_as_affine(program, op);
  const std::size_t rank = program.shape(op.input(0)).size();
  if (!affine || rank < 2 || program.type(affine->scale).size() != program.shape(op.input(0))[1]) return {};
  Shape by_channel(rank - 1, 1);
  by_channel[0] = program.shape(op.input(0))[1];
  const ValueId scaled = program.op("Mul", {op.input(0), program.reshape(affine->scale, by_channel)});
  return {program.op("Add", {scaled, program.reshape(affine->shift, by_channel)})};
}

// A Conv takes in an Add that follows it, and a Mul if it has no bias yet.
ValueIds fold_into_conv(Program& program, const Op& op) {
  for (const auto& [result, operand] : passes::both_orders(op)) {
    const Op* conv = program.fusable(result, "Conv");
    if (conv != nullptr && program.symbols()->is_constant(operand) &&
        (op.is("Add") || conv->input(2) == kAbsent))
      return passes::fuse_affine(program, op);
  }
  return {};
}

ValueIds reduce_over_positions(Program& program, const Op& op) {
  Ints axes(program.shape(op.input(0)).size() - 2);
  std::iota(axes.begin(), axes.end(), 2);
  return {program.op(op.is("GlobalMaxPool") ? "ReduceMax" : "ReduceMean", {op.input(0), program.ints(axes)})};
}

}  // namespace

ValueId reshape_like(Program& program, ValueId value, ValueId like) {
  const ValueId view =
      program.op("Reshape", {value, program.ints(program.shape(like))}, {{"allowzero", std::int64_t{1}}});
  program.symbols()->set(view, {.shape = program.symbols()->shape(like)});
  return view;
}

void decompose(Program& program, const Version& version) {
  program.rewrite(join_views);
  program.rewrite([&](Program&, const Op& op) -> ValueIds {
    if (!is_float(program.dtype(op.outputs[0]))) return {};
    if (op.is("Pow")) return multiply_out_power(program, op);
    if (op.is("BatchNormalization")) return fold_or_split_batch_norm(program, op);
    if (op.is("Add") || op.is("Mul")) return fold_into_conv(program, op);
    if (op.is("GlobalAveragePool") || op.is("GlobalMaxPool")) return reduce_over_positions(program, op);
    if (op.is("HardSwish") && version.has_later_rewrites)
      return {
          program.op("Mul", {op.input(0), program.op("HardSigmoid", {op.input(0)}, {{"alpha", 1.0F / 6}})})};
    return {};
  });
}

}  // namespace nnpa::stacks::onnx_mlir
