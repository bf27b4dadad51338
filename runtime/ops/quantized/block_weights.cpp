// MatMulNBits and GatherBlockQuantized, as a blocked DequantizeLinear and what reads it. See
// passes/block_weights.hpp for how the weights then stay packed.
#include "nnpa/runtime/ops/composite/expression.hpp"
#include "nnpa/runtime/ops/quantized/packed_codes.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"

namespace nnpa::ops {
namespace {

int code_bits(const NodeView& node) {
  const std::int64_t bits = node.attributes().integer("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8) unsupported("weights of ", bits, " bits are not supported");
  return static_cast<int>(bits);
}

/// Packed zero points, one for each scale. Without any, zero is the middle code.
ValueId unsigned_zero_points(Builder& builder, ValueId packed, int bits, const Shape& scales) {
  if (packed == kAbsent) return filled(builder, 1 << (bits - 1), {DType::uint8, scales});
  Shape rows = scales;
  rows.back() =
      builder.type(packed).size() / std::max<Index>(axes_size(scales, 0, std::ssize(scales) - 1), 1);
  return unpack_codes(builder, builder.reshape(packed, rows), {bits, false, scales.back()});
}

ValueIds expand_block_matmul(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  constexpr std::size_t kScales = 2, kZeros = 3, kGroups = 4, kBias = 5;
  const Attributes& attributes = node.attributes();
  const std::int64_t k = attributes.integer("K"), n = attributes.integer("N");
  const int bits = code_bits(node);
  const std::int64_t block = attributes.integer("block_size");
  if (node.has(kGroups) || attributes.flag("weight_prepacked"))
    unsupported("g_idx and prepacked weights are not supported");
  require(k > 0 && n > 0 && block > 0, "K, N and block_size must be positive");
  const std::int64_t blocks = add_sizes(k, block - 1) / block;

  const ValueId codes =
      unpack_codes(builder, builder.reshape(inputs[1], {n, node.type(1).size() / n}), {bits, false, k});
  const ValueId weights = builder.op("DequantizeLinear",
                                     {codes, builder.reshape(inputs[kScales], {n, blocks}),
                                      unsigned_zero_points(builder, inputs[kZeros], bits, {n, blocks})},
                                     {{"block_size", block}});
  return {builder.op("nnpa::FusedMatMul", {inputs[0], weights, inputs[kBias]},
                     {{"transpose_b", std::int64_t{1}}})};
}

// A table of uint8 holds packed codes, and one of a 4-bit type holds them as its elements.
ValueIds expand_block_gather(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  constexpr std::size_t kScales = 2, kZeros = 3;
  constexpr std::int64_t kDefaultBlock = 128;
  const Attributes& attributes = node.attributes();
  const TensorType& table = node.type(0);
  const int bits = code_bits(node);
  const std::int64_t axis = normalize_axis(attributes.integer("quantize_axis", 1), table.rank());
  const std::int64_t block = attributes.integer("block_size", kDefaultBlock);
  require(block > 0, "block_size must be positive");
  require(node.type(kScales).rank() == table.rank(), "the scales ", node.shape(kScales),
          " do not suit the table ", table.shape);
  ValueId codes = inputs[0], zeros = inputs[kZeros];
  if (table.dtype == DType::uint8) {
    require(axis == table.rank() - 1, "a table of uint8 must be quantized along its last axis");
    codes = unpack_codes(builder, codes, {bits, false, table.dim(-1) * 8 / bits});
    zeros = unsigned_zero_points(builder, zeros, bits, node.shape(kScales));
  }
  const ValueId weights = builder.op("DequantizeLinear", {codes, inputs[kScales], zeros},
                                     {{"axis", axis}, {"block_size", block}});
  return {builder.op("Gather", {weights, inputs[1]}, {{"axis", attributes.integer("gather_axis", 0)}})};
}

}  // namespace

void register_block_weights(Registry& registry) {
  registry.add({.name = "com.microsoft::MatMulNBits",
                .min_inputs = 3,
                .max_inputs = 6,
                .expand = expand_block_matmul,
                .note = "Packed zero points only, and no g_idx",
                .known_attributes = {"accuracy_level"}});
  registry.add({.name = "com.microsoft::GatherBlockQuantized",
                .min_inputs = 3,
                .max_inputs = 4,
                .expand = expand_block_gather,
                .traits = {.indices = {{.input = 1, .table = 0}}}});
}

}  // namespace nnpa::ops
