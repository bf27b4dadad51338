// (x - mean x) / sqrt(mean (x - mean x)^2 + epsilon) over the last axis, as exporters spell it before
// opset 17.
#include "nnpa/runtime/passes/passes.hpp"
#include "nnpa/runtime/passes/patterns.hpp"

namespace nnpa::passes {
namespace {

// What `value` is the last-axis mean of.
ValueId mean_operand(const Program& program, ValueId value) {
  const Op* mean = program.producer(value, "ReduceMean");
  if (mean == nullptr || !mean->attributes().flag("keepdims", true)) return kAbsent;
  const Ints last_axis{std::ssize(program.shape(mean->input(0))) - 1};
  return reduced_axes(program, *mean) == last_axis ? mean->input(0) : kAbsent;
}

// The x of x - mean x.
ValueId centered_operand(const Program& program, ValueId value) {
  const Op* sub = program.producer(value, "Sub");
  return sub != nullptr && mean_operand(program, sub->input(1)) == sub->input(0) ? sub->input(0) : kAbsent;
}

ValueId squared_operand(const Program& program, ValueId value) {
  if (const Op* pow = program.producer(value, "Pow"))
    return is_scalar(program, pow->input(1), 2) ? pow->input(0) : kAbsent;
  const Op* mul = program.producer(value, "Mul");
  return mul != nullptr && mul->input(0) == mul->input(1) ? mul->input(0) : kAbsent;
}

ValueIds recognize_normalization(Program& program, const Op& div) {
  const ValueId x = centered_operand(program, div.input(0));
  const Op* root = program.fusable(div.input(1), "Sqrt");
  const Op* sum = root != nullptr ? program.fusable(root->input(0), "Add") : nullptr;
  if (x == kAbsent || sum == nullptr || program.shape(x) != program.shape(div.outputs[0])) return {};
  for (const auto& [variance, offset] : both_orders(*sum)) {
    const std::optional<double> epsilon = scalar_value(program, offset);
    if (!epsilon || centered_operand(program, squared_operand(program, mean_operand(program, variance))) != x)
      continue;
    const ValueId ones = as_vector(program, program.scalar(1), program.shape(x).back());
    return {program.op("LayerNormalization", {x, ones}, {{"epsilon", static_cast<float>(*epsilon)}})};
  }
  return {};
}

ValueIds absorb_gain_or_bias(Program& program, const Op& op) {
  for (const auto& [normalized, row] : both_orders(op)) {
    const Op* norm = program.fusable(normalized, "LayerNormalization");
    if (norm == nullptr || norm->node.outputs.size() != 1 || norm->input(2) != kAbsent) continue;
    const Shape& shape = program.shape(normalized);
    const std::int64_t last = std::ssize(shape) - 1;
    if (!program.is_constant(row) || !program.is_constant(norm->input(1)) ||
        !varies_only_along(program.shape(row), shape, last) ||
        normalize_axis(norm->attributes().integer("axis", -1), last + 1) != last) {
      continue;
    }
    program.attribute_to(*norm);
    ValueIds inputs{norm->input(0), norm->input(1), as_vector(program, row, shape.back())};
    if (op.is("Mul")) inputs = {inputs[0], program.op("Mul", {inputs[1], inputs[2]})};
    return {program.op("LayerNormalization", inputs, norm->attributes())};
  }
  return {};
}

}  // namespace

ValueIds recognize_layer_norm(Program& program, const Op& op) {
  if (program.dtype(op.outputs[0]) != DType::float32) return {};
  if (op.is("Div")) return recognize_normalization(program, op);
  return op.is("Mul") || op.is("Add") ? absorb_gain_or_bias(program, op) : ValueIds{};
}

}  // namespace nnpa::passes
