// Quantizes a float model: the weights once, and the activations on each run.
#include "nnpa/runtime/passes/int8/coded.hpp"
#include "nnpa/runtime/passes/int8/int8.hpp"

namespace nnpa::passes {
namespace {

class DynamicQuantizer {
 public:
  DynamicQuantizer(Program& program, const Quantization& scheme) : program_(program), scheme_(scheme) {}

  ValueIds rewrite(const Op& op) {
    const Coded a = activations(op.input(0)), b = weights(op);
    return {remarked(program_, emit_quantized_product(program_, op, a, b), "quantized dynamically")};
  }

 private:
  /// Its codes are still the real values. A symmetric scale has no zero point.
  Coded find_scale(ValueId value, bool symmetric, std::optional<std::int64_t> axis) {
    Attributes attributes{{"symmetric", std::int64_t{symmetric}}};
    if (axis) attributes.set("axis", *axis);
    const ValueIds step = program_.emit(ops::kFindScale, {value}, std::move(attributes), 2);
    return {value, step[0], symmetric ? kAbsent : step[1], axis};
  }

  Coded activations(ValueId value) {
    if (const std::optional<Coded> coded = coded_source(program_, value); coded && !coded->axis)
      return *coded;
    const auto [entry, fresh] = scaled_.try_emplace(value);
    if (fresh) entry->second = find_scale(value, scheme_.symmetric_activations, std::nullopt);
    return entry->second;
  }

  Coded weights(const Op& op) {
    const ValueId value = op.input(1);
    const std::optional<std::int64_t> channels = weights_channel_axis(program_, op);
    if (const std::optional<Coded> coded = coded_source(program_, value);
        coded && (!coded->axis || coded->axis == channels))
      return *coded;
    Coded coded =
        find_scale(value, scheme_.symmetric_weights, scheme_.per_channel_weights ? channels : std::nullopt);
    coded.codes = program_.op(
        "QuantizeLinear", {value, coded.scale, coded.zero},
        {{"axis", coded.axis.value_or(0)}, {"output_dtype", static_cast<std::int64_t>(DType::int8)}});
    return coded;
  }

  Program& program_;
  const Quantization& scheme_;
  /// Products that share their activations share the search for a scale.
  std::map<ValueId, Coded> scaled_;
};

/// Unless it is pinned, a product is left alone if it has no weights, needs fp32, or the s8 unit cannot take
/// it.
bool is_chosen(const Program& program, const Op& op, const std::optional<Quantization>& quantization) {
  if (!(op.is("FusedMatMul") || op.is("Conv")) || program.dtype(op.outputs[0]) != DType::float32)
    return false;
  if (op.attributes().integer("group", 1) != 1) return false;
  if (op.origin.pin.quantize) return *op.origin.pin.quantize;
  if (!op.origin.needs_fp32.empty()) return false;
  const std::string type = op.is("Conv") ? "Conv" : op.origin.node->op.ends_with("Gemm") ? "Gemm" : "MatMul";
  return quantization && std::ranges::count(quantization->op_types, type) > 0 &&
         program.is_constant(op.input(1));
}

}  // namespace

void quantize_selected(Program& program, const Quantization& scheme,
                       const std::function<bool(const Op&)>& selects) {
  DynamicQuantizer quantizer(program, scheme);
  program.rewrite([&](Program&, const Op& op) { return selects(op) ? quantizer.rewrite(op) : ValueIds{}; });
}

void quantize_dynamically(Program& program, const std::optional<Quantization>& quantization) {
  quantize_selected(program, quantization.value_or(Quantization{}),
                    [&](const Op& op) { return is_chosen(program, op, quantization); });
}

}  // namespace nnpa::passes
