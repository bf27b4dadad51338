// MatMulNBits: weights in blocks of 2, 4 or 8 bits. The device has no such format, so they are dequantized
// once.
#include "nnpa/runtime/ops/composite/expression.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"

namespace nnpa::ops {
namespace {

/// The first `length` codes of each of `rows` rows of bytes, which hold their first code in the lowest bits.
ValueId unpacked_codes(Builder& builder, ValueId packed, std::int64_t bits, std::int64_t rows,
                       std::int64_t length) {
  const TensorType type = builder.type(packed);
  const std::int64_t row_bytes = type.size() / rows;
  if (type.dtype != DType::uint8)
    unsupported("packed codes of type ", dtype_name(type.dtype), " are not supported");
  require(row_bytes * 8 / bits >= length, "the shape ", type.shape, " does not hold ", rows, " rows of ",
          length, " codes");
  std::vector<std::uint8_t> shifts;
  for (int shift = 0; shift < 8; shift += bits) shifts.push_back(shift);
  ValueId codes = builder.op("BitShift",
                             {builder.reshape(packed, {rows, row_bytes, 1}),
                              builder.constant(Tensor::of({std::ssize(shifts)}, shifts))},
                             {{"direction", std::string("RIGHT")}});
  codes = with_scalar(builder, "BitwiseAnd", codes, (1 << bits) - 1);
  return builder.slice(builder.reshape(codes, {rows, row_bytes * 8 / bits}), 1, 0, length);
}

ValueIds expand_block_matmul(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  constexpr std::size_t kScales = 2, kZeros = 3, kGroups = 4, kBias = 5;
  const Attributes& attributes = node.attributes();
  const std::int64_t k = attributes.integer("K"), n = attributes.integer("N");
  const std::int64_t bits = attributes.integer("bits", 4), block = attributes.integer("block_size");
  if (node.has(kGroups) || attributes.flag("weight_prepacked"))
    unsupported("g_idx and prepacked weights are not supported");
  if (bits != 2 && bits != 4 && bits != 8) unsupported("weights of ", bits, " bits are not supported");
  require(k > 0 && n > 0 && block > 0, "K, N and block_size must be positive");
  const std::int64_t blocks = add_sizes(k, block - 1) / block;

  const ValueId zeros = node.has(kZeros) ? unpacked_codes(builder, inputs[kZeros], bits, n, blocks)
                                         : filled(builder, 1 << (bits - 1), {DType::uint8, {n, blocks}});
  const ValueId weights = builder.op(
      "DequantizeLinear",
      {unpacked_codes(builder, inputs[1], bits, n, k), builder.reshape(inputs[kScales], {n, blocks}), zeros},
      {{"block_size", block}});
  return {builder.op("nnpa::FusedMatMul", {inputs[0], weights, inputs[kBias]},
                     {{"transpose_b", std::int64_t{1}}})};
}

}  // namespace

void register_block_weights(Registry& registry) {
  registry.add({.name = "com.microsoft::MatMulNBits",
                .min_inputs = 3,
                .max_inputs = 6,
                .expand = expand_block_matmul,
                .note = "The weights are dequantized; packed zero points only, and no g_idx",
                .known_attributes = {"accuracy_level"}});
}

}  // namespace nnpa::ops
