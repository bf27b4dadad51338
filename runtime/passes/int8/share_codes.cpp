// Products that read the same tensor search it once for a scale, and have the host quantize it at most once.
#include "nnpa/runtime/ops/nn/patches.hpp"
#include "nnpa/runtime/passes/int8/coded.hpp"
#include "nnpa/runtime/passes/int8/int8.hpp"

namespace nnpa::passes {
namespace {

using enum ops::QuantizedInput;

void share_scales(Program& program) {
  std::map<std::tuple<ValueId, std::uint64_t, std::optional<bool>>, ValueIds> found;
  program.rewrite([&](Program&, const Op& op) {
    if (!op.is("FindScale")) return ValueIds{};
    const auto [first, is_new] = found.emplace(
        std::tuple(op.input(0), op.attributes().identity(), op.origin.pin.on_device), op.outputs);
    return is_new ? ValueIds{} : first->second;
  });
}

/// The device quantizes the rows of a matmul as they enter it, at no cost. It cannot unfold them first, nor
/// double them for the weights' zero point.
bool is_quantized_by_host(const Program& program, const Op& product, const PassOptions& options) {
  if (!product.origin.pin.on_device.value_or(options.placement != Placement::host) ||
      !options.device.data_types.contains(isa::DataType::int8) || !is_centred(program, product, kOperandB))
    return true;
  if (!product.is("QuantizedConv")) return false;
  const ops::ConvShape shape(product.attributes(), program.shape(product.input(kOperandA)),
                             program.shape(product.input(kOperandB)));
  return shape.groups != 1 || !shape.patches.is_identity();
}

}  // namespace

void share_codes(Program& program, const PassOptions& options) {
  share_scales(program);

  const auto step_of = [&](const Op& product) {
    // Only the type of the codes is compared, and the zero point has that.
    const ValueId zero = product.input(kZeroA);
    return Coded{zero != kAbsent ? zero : program.scalar(0, DType::int8), product.input(kScaleA), zero};
  };
  // For each product that the host quantizes for, the first that would make the same codes.
  std::map<ValueId, std::vector<const Op*>> firsts;
  std::map<const Op*, const Op*> shares_with;
  for (const Op* op : std::vector(program.schedule())) {
    if (!is_quantized_product(*op) || program.dtype(op->input(kOperandA)) != DType::float32 ||
        !is_quantized_by_host(program, *op, options))
      continue;
    std::vector<const Op*>& earlier = firsts[op->input(kOperandA)];
    const auto first = std::ranges::find_if(
        earlier, [&](const Op* other) { return same_step(program, step_of(*other), step_of(*op)); });
    if (first == earlier.end()) {
      earlier.push_back(op);
    } else {
      shares_with[op] = shares_with[*first] = *first;
    }
  }
  if (shares_with.empty()) return;

  std::map<const Op*, ValueId> codes;
  program.rewrite([&](Program&, const Op& op) -> ValueIds {
    const auto first = shares_with.find(&op);
    if (first == shares_with.end()) return {};
    if (first->second == &op) {
      const ValueId zero = step_of(op).codes;
      codes[&op] = program.op("QuantizeLinear", {op.input(kOperandA), op.input(kScaleA), zero});
    }
    ValueIds inputs = all_inputs(op);
    inputs[kOperandA] = codes.at(first->second);
    return {emit_changed(program, op, inputs, op.attributes())};
  });
}

}  // namespace nnpa::passes
