#include "nnpa/runtime/passes/block_weights.hpp"

#include "nnpa/runtime/ops/quantized/packed_codes.hpp"
#include "nnpa/runtime/passes/patterns.hpp"

namespace nnpa::passes {
namespace {

struct BlockWeights {
  ValueId codes, scales, zeros;
  std::int64_t axis, block;
  /// The value is the transpose of the matrix that these make.
  bool transposed = false;
};

std::optional<BlockWeights> block_weights(const Program& program, ValueId value) {
  const Op* op = program.is_constant(value) ? program[value].producer : nullptr;
  if (op == nullptr) return std::nullopt;
  if (op->is("Transpose") && permutation_of(program, *op) == Ints{1, 0}) {
    std::optional<BlockWeights> weights = block_weights(program, op->input(0));
    if (weights) weights->transposed = !weights->transposed;
    return weights;
  }
  if (!op->is("DequantizeLinear")) return std::nullopt;
  const TensorType codes = program.type(op->input(0));
  const std::int64_t block = op->attributes().integer("block_size", 0);
  if (block <= 0 || element_size(codes.dtype) != 1 || codes.size() == 0 ||
      program.type(op->input(1)).size() == 1)
    return std::nullopt;
  const ValueId zeros = op->input(2);
  if (zeros != kAbsent && program.shape(zeros) != program.shape(op->input(1))) return std::nullopt;
  return BlockWeights{op->input(0), op->input(1), zeros,
                      normalize_axis(op->attributes().integer("axis", 1), codes.rank()), block};
}

/// Codes that the model stores packed are used as they are.
std::pair<ValueId, ops::CodePacking> packed(Program& program, ValueId codes) {
  if (const Op* source = program[codes].producer; source != nullptr && source->is("UnpackCodes"))
    return {source->input(0), ops::CodePacking::of(source->attributes())};
  const TensorType type = program.type(codes);
  const int bits = sub_byte_bits(type.dtype);
  const ops::CodePacking packing{bits != 0 ? bits : 8, held_as(type.dtype) == DType::int8, type.dim(-1)};
  return {ops::pack_codes(program, codes, packing), packing};
}

ValueIds multiply_packed(Program& program, const Op& op, const BlockWeights& weights) {
  const std::int64_t inner_axis = op.attributes().flag("transpose_b") != weights.transposed ? 1 : 0;
  if (program.shape(weights.codes).size() != 2 || weights.axis != inner_axis ||
      op.attributes().flag("transpose_a"))
    return {};
  const auto by_rows = [&](ValueId value) {
    return value == kAbsent || inner_axis == 1 ? value : program.transpose(value, {1, 0});
  };
  const auto [codes, packing] = packed(program, by_rows(weights.codes));
  Attributes attributes = packing.attributes();
  attributes.set("block_size", weights.block);
  if (const std::optional<Bounds> bounds = fused_bounds(op)) {
    attributes.set("clamp_min", bounds->low);
    attributes.set("clamp_max", bounds->high);
  }
  return {program.op(ops::kBlockMatMul,
                     {op.input(0), codes, op.input(2), by_rows(weights.scales), by_rows(weights.zeros)},
                     std::move(attributes))};
}

// Only the rows that are picked are dequantized.
ValueIds gather_packed(Program& program, const Op& op, const BlockWeights& weights) {
  const std::int64_t rank = program.type(weights.codes).rank();
  const std::int64_t axis = normalize_axis(op.attributes().integer("axis", 0), rank);
  if (weights.transposed || axis == weights.axis || axis == rank - 1) return {};
  const auto pick = [&](ValueId table) {
    return program.op("Gather", {table, op.input(1)}, {{"axis", axis}});
  };
  const auto [codes, packing] = packed(program, weights.codes);
  const ValueId picked = ops::unpack_codes(program, pick(codes), packing);
  const ValueId zeros =
      weights.zeros == kAbsent ? kAbsent : pick(program.cast(weights.zeros, program.dtype(picked)));
  return {program.op(
      "DequantizeLinear", {picked, pick(weights.scales), zeros},
      {{"axis", weights.axis < axis ? weights.axis : weights.axis - rank}, {"block_size", weights.block}})};
}

}  // namespace

bool is_block_quantized(const Program& program, ValueId value) {
  return block_weights(program, value).has_value();
}

ValueIds keep_blocks_packed(Program& program, const Op& op) {
  const bool multiplies = op.is("FusedMatMul");
  if (!multiplies && !op.is("Gather")) return {};
  const std::optional<BlockWeights> weights = block_weights(program, op.input(multiplies ? 1 : 0));
  if (!weights) return {};
  return multiplies ? multiply_packed(program, op, *weights) : gather_packed(program, op, *weights);
}

}  // namespace nnpa::passes
