// Brings the dynamic, QDQ and QOperator spellings of a quantized layer to one product.
#include <cmath>
#include <set>

#include "nnpa/runtime/passes/fragile/cell_fit.hpp"
#include "nnpa/runtime/passes/int8/coded.hpp"
#include "nnpa/runtime/passes/int8/int8.hpp"
#include "nnpa/runtime/passes/patterns.hpp"

namespace nnpa::passes {
namespace {

using enum ops::QuantizedInput;

ValueIds fuse_dequantized_operands(Program& program, const Op& linear) {
  const std::optional<Coded> a = coded_source(program, linear.input(0));
  const std::optional<Coded> b = coded_source(program, linear.input(1));
  if (!a || !b || a->axis || (b->axis && b->axis != weights_channel_axis(program, linear))) return {};
  return {remarked(program, emit_quantized_product(program, linear, *a, *b),
                   "multiplies the codes of its dequantized operands")};
}

ValueIds fuse_rescale(Program& program, ValueId real_sums, ValueId scale) {
  const Op* cast = program.fusable(real_sums, "Cast");
  const Op* product = cast != nullptr ? fusable_product(program, cast->input(0)) : nullptr;
  if (product == nullptr || product->input(kScaleA) != kAbsent ||
      program.dtype(real_sums) != DType::float32 || channel_values(program, *product, scale) == 0) {
    return {};
  }
  ValueIds inputs = all_inputs(*product);
  inputs[kScaleA] = program.scalar(1);
  inputs[kScaleB] = scale;
  // The scale is usually the activations', found at run time, times the weights'.
  if (const Op* times = program.producer(scale, "Mul")) {
    for (const auto& [found, fixed] : both_orders(*times)) {
      if (program.type(found).size() != 1 || !program.is_constant(fixed)) continue;
      inputs[kScaleA] = found;
      inputs[kScaleB] = fixed;
    }
  }
  return {remarked(program, emit_changed(program, *product, inputs, product->attributes()),
                   "its integer sums are rescaled at once")};
}

ValueIds fuse_product_bias(Program& program, ValueId value, ValueId bias) {
  const Op* product = fusable_product(program, value);
  if (product == nullptr || product->input(kScaleA) == kAbsent || product->input(kProductBias) != kAbsent ||
      !program.is_constant(bias) || !program.is_constant(product->input(kOperandB)) ||
      channel_values(program, *product, bias) == 0) {
    return {};
  }
  ValueIds inputs = all_inputs(*product);
  inputs[kProductBias] =
      as_vector(program, bias, program.type(value).dim(product->is("QuantizedConv") ? 1 : -1));
  return {emit_changed(program, *product, inputs, product->attributes())};
}

ValueIds fuse_product_clamp(Program& program, ValueId value, Bounds bounds) {
  const Op* product = fusable_product(program, value);
  if (product == nullptr || product->input(kScaleA) == kAbsent || bounds.low != 0 || bounds.high <= 0)
    return {};
  Attributes attributes = product->attributes();
  attributes.set("clamp_min", bounds.low);
  attributes.set("clamp_max", bounds.high);
  return {emit_changed(program, *product, product->inputs, std::move(attributes))};
}

/// A number such as 1e-10 is added to keep a logarithm or a division finite. As a product's bias it would be
/// rounded away, out of sight of the pass that protects it.
bool adds_guard(const Program& program, const Op& op, isa::CellFormat format) {
  return op.is("Add") && std::ranges::any_of(op.inputs, [&](ValueId input) {
           const double addend = std::abs(scalar_value(program, input).value_or(0));
           return addend != 0 && addend < smallest_cell(format);
         });
}

std::string scale_fault(double scale) {
  if (scale == 0) return "a scale is zero";
  if (!std::isfinite(scale)) return text("a scale is ", scale, ", as when a mask has been quantized");
  return text("a scale of ", scale, " is not plausible",
              scale > 1 ? ", as when a mask has been quantized" : "");
}

}  // namespace

ValueIds fuse_quantized_product(Program& program, const Op& op) {
  if (is_float_product(op)) return fuse_dequantized_operands(program, op);
  if (const std::optional<Bounds> bounds = clamp_bounds(program, op))
    return fuse_product_clamp(program, op.input(0), *bounds);
  if (!op.is("Mul") && !op.is("Add")) return {};
  for (const auto& [value, other] : both_orders(op)) {
    ValueIds fused =
        op.is("Mul") ? fuse_rescale(program, value, other) : fuse_product_bias(program, value, other);
    if (!fused.empty()) return fused;
  }
  return {};
}

void quantize_in_products(Program& program) {
  // By codes: how many products would make the same ones from the real values. Integer sums must stay exact.
  std::map<ValueId, int> readers;
  const auto quantizer_of = [&](const Op& op) -> const Op* {
    if (!is_quantized_product(op) || op.input(kScaleA) == kAbsent) return nullptr;
    const Coded a{op.input(kOperandA), op.input(kScaleA), op.input(kZeroA)};
    const Op* found = program.producer(a.codes, "DynamicQuantizeLinear");
    if (found != nullptr) return found->outputs == ValueIds{a.codes, a.scale, a.zero} ? found : nullptr;
    found = program.producer(a.codes, "QuantizeLinear");
    const std::optional<Coded> made = found != nullptr ? coded_result(program, *found) : std::nullopt;
    if (!made || !same_step(program, *made, a)) return nullptr;
    // A quantizer that is pinned to the host joins only a product that is pinned there too, and a compiler
    // keeps the two apart even then.
    if (found->origin.pin.on_device != false) return found;
    return op.origin.pin.on_device == false && !op.origin.compiled ? found : nullptr;
  };
  for (const Op* op : program.schedule())
    if (quantizer_of(*op) != nullptr) ++readers[op->input(kOperandA)];
  std::set<ValueId> absorbed;
  for (const auto& [codes, count] : readers)
    if (count == program[codes].uses) absorbed.insert(codes);

  program.rewrite([&](Program&, const Op& op) -> ValueIds {
    if (op.is("DynamicQuantizeLinear") && absorbed.contains(op.outputs[0])) {
      const ValueIds step = program.emit(ops::kFindScale, {op.input(0)}, {{"unsigned", std::int64_t{1}}}, 2);
      remarked(program, step[0], "finds the scale; the products that follow apply it");
      const ValueId codes = program.op("QuantizeLinear", {op.input(0), step[0], step[1]});
      absorbed.insert(codes);
      return {codes, step[0], step[1]};
    }
    if (!is_quantized_product(op) || !absorbed.contains(op.input(kOperandA))) return {};
    ValueIds inputs = all_inputs(op);
    inputs[kZeroA] = explicit_zero(program, {inputs[kOperandA], inputs[kScaleA], inputs[kZeroA]});
    inputs[kOperandA] = program[inputs[kOperandA]].producer->input(0);
    return {emit_changed(program, op, inputs, op.attributes())};
  });
}

void check_scales(Program& program) {
  std::set<const Node*> warned;
  // Values, not the schedule, so that dequantized weights are seen although they have been folded.
  for (ValueId value = 0; value < static_cast<ValueId>(program.value_count()); ++value) {
    const Op* op = program[value].producer;
    if (op == nullptr ||
        !(op->is("QuantizeLinear") || op->is("DequantizeLinear") || is_quantized_product(*op)))
      continue;
    for (const ValueId input : {op->input(kScaleA), op->input(kScaleB)}) {
      // Scales by block are as large as weights, which timing mode does not load.
      if (!program.is_readable(input) || program.shape(input).size() > 1) continue;
      for (const double scale : program.elements(input).to_doubles()) {
        if (!is_sane_scale(std::abs(scale)) && warned.insert(op->origin.node).second)
          program.warn(*op, scale_fault(scale));
      }
    }
  }
}

void fuse_quantized(Program& program, isa::CellFormat format) {
  check_scales(program);
  keep_codes(program);
  program.rewrite([format](Program& rewritten, const Op& op) {
    if (adds_guard(rewritten, op, format)) return ValueIds{};
    ValueIds fused = fuse_quantized_product(rewritten, op);
    if (fused.empty()) fused = fold_rescaling(rewritten, op);
    // Later passes allow for the coarser constants of a model in a half type.
    if (!fused.empty()) rewritten[fused[0]].operand.declared = rewritten[op.outputs[0]].operand.declared;
    return fused;
  });
  quantize_in_products(program);
}

}  // namespace nnpa::passes
