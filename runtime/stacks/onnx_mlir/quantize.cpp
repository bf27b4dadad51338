// int8 as the compiler has it: for MatMul and Gemm alone, and only on a z17.
#include "nnpa/runtime/passes/int8/coded.hpp"
#include "nnpa/runtime/passes/int8/int8.hpp"
#include "nnpa/runtime/passes/patterns.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/legality.hpp"

namespace nnpa::stacks::onnx_mlir {
namespace {

// Of our own fusions, those of a matrix product with its dequantization, its rescale and its bias.
ValueIds fuse_quantized_matmul(Program& program, const Op& op, const Target& target) {
  if (op.is("MatMul") || op.is("FusedMatMul")) {
    const std::optional<passes::Coded> weights = passes::coded_source(program, op.input(1));
    const bool is_taken = weights && !weights->axis && qualifies(program, op, target);
    return is_taken ? passes::fuse_quantized_product(program, op) : ValueIds{};
  }
  if (!op.is("Mul") && !op.is("Add")) return {};
  for (ValueId value : op.inputs) {
    if (const Op* cast = program.producer(value, "Cast")) value = cast->input(0);
    const Op* product = program.producer(value, "QuantizedMatMul");
    if (product != nullptr && qualifies(program, *product, target))
      return passes::fuse_quantized_product(program, op);
  }
  return {};
}

// A pin can only take a product out of what the flags select.
bool is_selected(const Program& program, const Op& op, const Target& target) {
  return (op.is("MatMul") || op.is("FusedMatMul")) && op.origin.pin.quantize != false &&
         program.symbols()->is_constant(op.input(1)) && program.shape(op.input(1)).size() == 2 &&
         qualifies(program, op, target);
}

// Values, not the schedule, so that dequantized weights are seen although they have been folded.
void warn_of_scales_by_axis(Program& program, const Version& version) {
  for (ValueId value = 0; value < static_cast<ValueId>(program.value_count()); ++value) {
    const Op* op = program[value].producer;
    if (op == nullptr || !op->node.op.ends_with("uantizeLinear") || op->origin.node->op != op->node.op ||
        op->input(1) == kAbsent || program.type(op->input(1)).size() == 1) {
      continue;
    }
    program.warn(*op, text(version.name,
                           " has no code for a scale along an axis, so it would compile this model "
                           "only once that is spelled with simpler operators"));
    return;
  }
}

}  // namespace

void quantize(Program& program, const Target& target, const std::optional<Quantization>& quantization) {
  passes::check_scales(program);
  warn_of_scales_by_axis(program, target.version);
  if (!target.has_int8()) return;
  program.rewrite([&](Program&, const Op& op) { return fuse_quantized_matmul(program, op, target); });
  if (target.placement != Placement::host) passes::quantize_in_products(program);
  if (!quantization || std::ranges::count(quantization->op_types, "MatMul") == 0) return;
  passes::quantize_selected(program, *quantization,
                            [&](const Op& op) { return is_selected(program, op, target); });
}

}  // namespace nnpa::stacks::onnx_mlir
