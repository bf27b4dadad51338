// Operators that the compiler rebuilds from the pieces that exporters write.
#include "nnpa/runtime/passes/passes.hpp"
#include "nnpa/runtime/passes/patterns.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/rewrites.hpp"

namespace nnpa::stacks::onnx_mlir {
namespace {

// What `value` is the last-axis mean of.
ValueId averaged(const Program& program, ValueId value) {
  const Op* mean = program.producer(value, "ReduceMean");
  if (mean == nullptr || !mean->attributes().flag("keepdims", true)) return kAbsent;
  const Ints last_axis{std::ssize(program.shape(mean->input(0))) - 1};
  return passes::reduced_axes(program, *mean) == last_axis ? mean->input(0) : kAbsent;
}

// The epsilon, if `deviation` is sqrt(mean(d * d) + epsilon).
std::optional<double> epsilon_of(const Program& program, ValueId deviation, ValueId d) {
  const Op* root = program.fusable(deviation, "Sqrt");
  const Op* sum = root != nullptr ? program.fusable(root->input(0), "Add") : nullptr;
  if (sum == nullptr) return std::nullopt;
  for (const auto& [variance, epsilon] : passes::both_orders(*sum)) {
    const Op* square = program.fusable(averaged(program, variance), "Mul");
    if (square != nullptr && square->inputs == ValueIds{d, d}) return passes::scalar_value(program, epsilon);
  }
  return std::nullopt;
}

struct Normalized {
  ValueId d = kAbsent;
  double epsilon = 0;
};

// d / deviation, d * Reciprocal(deviation) or d * (1 / deviation).
std::optional<Normalized> as_normalized(const Program& program, ValueId value) {
  const auto with = [&](ValueId d, ValueId deviation) {
    const std::optional<double> epsilon = epsilon_of(program, deviation, d);
    return epsilon ? std::optional(Normalized{d, *epsilon}) : std::nullopt;
  };
  if (const Op* div = program.fusable(value, "Div")) return with(div->input(0), div->input(1));
  const Op* mul = program.fusable(value, "Mul");
  if (mul == nullptr) return std::nullopt;
  for (const auto& [d, inverse] : passes::both_orders(*mul)) {
    if (const Op* reciprocal = program.fusable(inverse, "Reciprocal")) return with(d, reciprocal->input(0));
    const Op* div = program.fusable(inverse, "Div");
    if (div != nullptr && passes::is_scalar(program, div->input(0), 1)) return with(d, div->input(1));
  }
  return std::nullopt;
}

// It starts from the Mul by the gain. If d is x - mean(x) this is a layer normalisation, and otherwise an RMS
// one. TensorFlow's spelling, which multiplies the gain in first, is not found.
ValueIds rebuild_normalization(Program& program, const Op& op) {
  const Shape& shape = program.shape(op.outputs[0]);
  for (const auto& [value, gain] : passes::both_orders(op)) {
    const std::optional<Normalized> found = as_normalized(program, value);
    if (!found || program.shape(found->d) != shape ||
        !passes::varies_only_along(program.shape(gain), shape, std::ssize(shape) - 1)) {
      continue;
    }
    const Op* sub = program.producer(found->d, "Sub");
    const bool centred = sub != nullptr && averaged(program, sub->input(1)) == sub->input(0);
    return {program.op(centred ? "LayerNormalization" : "nnpa::RMSLayerNormalization",
                       {centred ? sub->input(0) : found->d, passes::as_vector(program, gain, shape.back())},
                       {{"epsilon", static_cast<float>(found->epsilon)}})};
  }
  return {};
}

// The cube in the tanh form has become x * x * x by now, which the shared rule finds too.
ValueIds rebuild_operator(Program& program, const Op& op, const Version& version) {
  if (program.dtype(op.outputs[0]) != DType::float32) return {};
  if (op.is("Add")) return passes::recognize_layer_norm(program, op);
  ValueIds rebuilt = op.is("Mul") ? rebuild_normalization(program, op) : ValueIds{};
  return rebuilt.empty() && version.rebuilds_gelu ? passes::recognize_gelu(program, op) : rebuilt;
}

}  // namespace

void recompose(Program& program, const Version& version) {
  program.rewrite([&](Program&, const Op& op) { return rebuild_operator(program, op, version); });
}

}  // namespace nnpa::stacks::onnx_mlir
