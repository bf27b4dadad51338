// Keeps 8-bit data in 8 bits for as long as nothing computes with it. No value changes.
#include <ranges>
#include <set>

#include "nnpa/runtime/passes/int8/coded.hpp"
#include "nnpa/runtime/passes/int8/int8.hpp"
#include "nnpa/runtime/passes/patterns.hpp"

namespace nnpa::passes {
namespace {

/// How many of the leading inputs an operation picks its output's elements from; zero if it computes.
std::size_t moved_inputs(const Op& op) {
  const ops::Flow flow = op.traits().flow;
  if (flow == ops::Flow::joins) return op.inputs.size();
  if (op.is("MaxPool")) return op.outputs.size() == 1 ? 1 : 0;
  return op.is_view() || flow == ops::Flow::reorders || flow == ops::Flow::selects ? 1 : 0;
}

/// The values that reach a quantization or a product through moves alone.
std::set<ValueId> wanted_as_codes(const Program& program) {
  std::set<ValueId> wanted;
  for (const Op* latest : std::views::reverse(program.schedule())) {
    const Op& op = *latest;
    std::size_t inputs = 0;
    if (std::ranges::any_of(op.outputs, [&](ValueId output) { return wanted.contains(output); }))
      inputs = moved_inputs(op);
    if (op.is("QuantizeLinear")) inputs = 1;
    if (is_float_product(op)) inputs = 2;
    wanted.insert(op.inputs.begin(), op.inputs.begin() + inputs);
  }
  return wanted;
}

bool has_sane_scale(const Program& program, const Coded& coded) {
  return is_sane_scale(scalar_value(program, coded.scale).value_or(0));
}

ValueIds delay_dequantization(Program& program, const Op& op, const std::set<ValueId>& wanted) {
  const std::size_t count = moved_inputs(op);
  const std::optional<Coded> first = count > 0 ? coded_source(program, op.input(0)) : std::nullopt;
  // The largest code is the largest value only if the scale is positive.
  if (!first || (op.is("MaxPool") && !has_sane_scale(program, *first))) return {};

  ValueIds inputs = op.inputs;
  bool adds_conversions = op.outputs.size() > count;
  for (std::size_t i = 0; i < count; ++i) {
    const std::optional<Coded> coded = coded_source(program, inputs[i]);
    if (!coded || !same_step(program, *first, *coded)) return {};
    adds_conversions |= program.is_constant(inputs[i]) ? !op.is("Gather") : program[inputs[i]].uses > 1;
    inputs[i] = coded->codes;
  }
  const auto is_wanted = [&](ValueId output) { return wanted.contains(output); };
  if (adds_conversions && std::ranges::none_of(op.outputs, is_wanted)) return {};

  ValueIds outputs = op.is_view() ? ValueIds{program.reshape(inputs[0], program.shape(op.outputs[0]))}
                                  : program.repeat(op, inputs);
  for (ValueId& output : outputs) {
    if (output != inputs[0]) remarked(program, output, "moves 8-bit codes");
    program.attribute_to(*program[op.input(0)].producer);
    output = program.op("DequantizeLinear", {output, first->scale, first->zero});
  }
  return outputs;
}

/// The codes that quantizing `value` to `target` gives, if it was itself dequantized from 8 bits.
std::optional<ValueId> recoded(Program& program, ValueId value, const Coded& target) {
  const std::optional<Coded> source = coded_source(program, value);
  if (!source || source->axis) return std::nullopt;
  if (same_step(program, *source, target) && has_sane_scale(program, target)) return source->codes;
  const ValueId codes =
      program.op(ops::kRequantize,
                 {source->codes, source->scale, explicit_zero(program, *source), target.scale, target.zero});
  return remarked(program, codes, "requantizes 8-bit codes directly");
}

ValueIds join_conversions(Program& program, const Op& op) {
  const std::optional<Coded> target = coded_result(program, op);
  if (!target) return {};
  if (const std::optional<ValueId> codes = recoded(program, op.input(0), *target)) return {*codes};

  // Parts that have different scales are brought to the target's before they are joined.
  const Op* concat = program.fusable(op.input(0), "Concat");
  const auto is_coded = [&](ValueId part) {
    const std::optional<Coded> source = coded_source(program, part);
    return source && !source->axis;
  };
  if (concat == nullptr || !std::ranges::all_of(concat->inputs, is_coded)) return {};
  ValueIds parts;
  for (const ValueId part : concat->inputs) parts.push_back(*recoded(program, part, *target));
  program.attribute_to(*concat);
  return {remarked(program, program.repeat(*concat, parts)[0], "moves 8-bit codes")};
}

}  // namespace

void keep_codes(Program& program) {
  program.rewrite([wanted = wanted_as_codes(program)](Program& rewritten, const Op& op) {
    return op.is("QuantizeLinear") ? join_conversions(rewritten, op)
                                   : delay_dequantization(rewritten, op, wanted);
  });
}

}  // namespace nnpa::passes
