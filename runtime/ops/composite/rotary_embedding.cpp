// RotaryEmbedding, in ONNX's form and in ONNX Runtime's.
#include "nnpa/runtime/ops/composite/heads.hpp"

namespace nnpa::ops {
namespace {

struct RotaryOperands {
  ValueId x, cosines, sines, positions;
};

ValueIds embed_rotary(const NodeView& node, const RotaryOperands& operands, std::int64_t head_count,
                      Builder& builder) {
  const ValueId heads = split_heads(builder, operands.x, head_count);
  const std::int64_t declared = node.attributes().integer("rotary_embedding_dim", 0);
  const std::int64_t pairs = (declared != 0 ? declared : builder.type(heads).dim(3)) / 2;
  const auto angles = [&](ValueId cache) {
    require(pairs > 0 && builder.type(cache).dim(-1) >= pairs, "the caches need ", pairs,
            " angles for each position");
    const ValueId used =
        operands.positions == kAbsent ? cache : builder.op("Gather", {cache, operands.positions});
    return builder.slice(used, -1, 0, pairs);
  };
  const ValueId cosines = angles(operands.cosines), sines = angles(operands.sines);
  const ValueId rotated = rotate_heads(builder, heads, cosines, sines, node.attributes().flag("interleaved"));
  return {node.type(0).rank() == 3 ? merge_heads(builder, rotated) : rotated};
}

ValueIds expand_rotary(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  return embed_rotary(node, {inputs[0], inputs[1], inputs[2], inputs[3]},
                      node.attributes().integer("num_heads", 0), builder);
}

ValueIds expand_microsoft_rotary(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  if (node.attributes().flag("is_packed_batching")) unsupported("packed batching is not supported");
  if (node.attributes().real("scale", 1) != 1) unsupported("a scale other than 1 is not supported");
  const std::int64_t sequence = node.type(0).dim(-2), head_size = 2 * node.type(2).dim(-1);
  std::int64_t heads = node.attributes().integer("num_heads", 0);
  if (heads == 0 && head_size > 0) heads = node.type(0).dim(-1) / head_size;
  ValueId positions = inputs[1];
  // A single number is the position at which every sequence starts.
  if (node.type(1).size() == 1)
    positions = builder.reshape(query_positions(builder, positions, sequence), {1, sequence});
  return embed_rotary(node, {inputs[0], inputs[2], inputs[3], positions}, heads, builder);
}

}  // namespace

void register_rotary_embedding(Registry& registry) {
  registry.add({.name = "RotaryEmbedding",
                .min_inputs = 3,
                .max_inputs = 4,
                .expand = expand_rotary,
                .traits = {.indices = {{.input = 3, .table = 2}}}});
  registry.add({.name = "com.microsoft::RotaryEmbedding",
                .min_inputs = 4,
                .max_inputs = 4,
                .expand = expand_microsoft_rotary,
                .note = "No packed batching or scale",
                .traits = {.indices = {{.input = 1, .table = 2}}}});
}

}  // namespace nnpa::ops
