// The attention operators that ONNX Runtime's optimiser, quantizer and model builder write.
#include <limits>

#include "nnpa/runtime/ops/composite/heads.hpp"

namespace nnpa::ops {
namespace {

/// A mask has ones for the keys that count, or gives for each sample their end and perhaps their start.
ValueId counted_keys(Builder& builder, ValueId mask, std::int64_t batch, std::int64_t keys) {
  const Shape shape = builder.type(mask).shape;
  if (shape.size() == 2)
    return builder.reshape(with_scalar(builder, "Greater", mask, 0), {shape[0], 1, 1, shape[1]});
  if (shape.size() == 3)
    return builder.reshape(with_scalar(builder, "Greater", mask, 0), {shape[0], 1, shape[1], shape[2]});
  if (shape != Shape{batch} && shape != Shape{2 * batch})
    unsupported("a mask of shape ", shape, " is not supported");
  const auto compared = [&](std::string_view comparison, std::int64_t first) {
    const ValueId limits = builder.cast(builder.slice(mask, 0, first, first + batch), DType::int64);
    return builder.op(comparison, {counting(builder, keys), builder.reshape(limits, {batch, 1, 1, 1})});
  };
  const ValueId before_end = compared("Less", 0);
  return shape[0] == batch ? before_end : builder.op("And", {before_end, compared("GreaterOrEqual", batch)});
}

Attended attend_with_mask(const NodeView& node, HeadsToAttend heads, ValueId mask, Builder& builder) {
  const Attributes& attributes = node.attributes();
  const TensorType q = builder.type(heads.queries);
  const std::int64_t queries = q.dim(2), keys = builder.type(heads.keys).dim(2);
  ValueId penalty = kAbsent;
  if (mask != kAbsent) {
    const ValueId allowed = counted_keys(builder, mask, q.dim(0), keys);
    penalty = score_penalty(builder, allowed, attributes.real("mask_filter_value", -10000), q.dtype);
  }
  if (attributes.flag("unidirectional")) {
    const ValueId positions =
        query_positions(builder, builder.ints({std::max<std::int64_t>(0, keys - queries)}), queries);
    penalty = add_present(builder, penalty, band_penalty(builder, positions, keys, -1, 0, q.dtype));
    // Later keys get the lowest finite score, so a query that is itself padding may attend to all alike.
    penalty = with_scalar(builder, "Max", penalty, std::numeric_limits<float>::lowest());
  }
  heads.bias = add_present(builder, heads.bias, penalty);
  heads.scale = attributes.real("scale", 0);
  return attend(builder, heads);
}

/// `projected` holds the queries, keys and values side by side; `past` stacks the earlier keys and values.
ValueIds attend_projected(const NodeView& node, ValueId projected, ValueId mask, ValueId past, ValueId bias,
                          Builder& builder) {
  const Attributes& attributes = node.attributes();
  if (attributes.flag("do_rotary") || attributes.flag("past_present_share_buffer"))
    unsupported("do_rotary and past_present_share_buffer are not supported");
  const std::int64_t width = shape_of_rank(builder, projected, 3, "the input")[2];
  Ints sizes = attributes.ints("qkv_hidden_sizes");
  if (sizes.empty()) sizes.assign(3, width / 3);
  require(sizes.size() == 3, "qkv_hidden_sizes needs three entries");
  ValueIds parts = builder.emit("Split", {projected, builder.ints(sizes)}, {{"axis", std::int64_t{2}}}, 3);
  for (ValueId& part : parts) part = split_heads(builder, part, attributes.integer("num_heads"));
  if (past != kAbsent) {
    require(shape_of_rank(builder, past, 5, "past")[0] == 2, "past must stack the keys and the values");
    for (const int i : {0, 1})
      parts[i + 1] = concatenate(
          builder, {builder.op("Gather", {past, builder.scalar(i, DType::int64)}), parts[i + 1]}, 2);
  }
  ValueIds outputs{merge_heads(
      builder, attend_with_mask(node, {parts[0], parts[1], parts[2], bias}, mask, builder).output)};
  if (node.wants(1)) {
    const auto layer = [&](ValueId part) { return builder.op("Unsqueeze", {part, builder.ints({0})}); };
    outputs.push_back(concatenate(builder, {layer(parts[1]), layer(parts[2])}, 0));
  }
  return outputs;
}

ValueIds expand_packed_attention(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const ValueId projected = builder.op("nnpa::FusedMatMul", {inputs[0], inputs[1], inputs[2]});
  return attend_projected(node, projected, inputs[3], inputs[4], inputs[5], builder);
}

ValueIds expand_quantized_attention(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const ValueId projected =
      builder.op("com.microsoft::MatMulIntegerToFloat",
                 {inputs[0], inputs[1], inputs[3], inputs[4], inputs[6], inputs[7], inputs[2]});
  return attend_projected(node, projected, inputs[5], inputs[8], kAbsent, builder);
}

ValueIds expand_multi_head_attention(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  constexpr std::size_t kBias = 3, kMask = 4, kScoreBias = 5, kPastKeys = 6, kPastValues = 7;
  if (!node.has(1) || !node.has(2)) unsupported("packed queries, keys and values are not supported");
  if (node.has(8) || node.has(9) || node.wants(3))
    unsupported("shared buffers and the qk output are not supported");
  const std::int64_t hidden = shape_of_rank(builder, inputs[0], 3, "the query")[2];
  ValueIds parts;
  for (const std::int64_t i : {0, 1, 2}) {
    ValueId part = inputs[i];
    if (node.has(kBias) && node.type(i).rank() == 3)
      part = builder.op("Add",
                        {part, builder.slice(inputs[kBias], 0, i * hidden, i * hidden + node.shape(i)[2])});
    parts.push_back(split_heads(builder, part, node.attributes().integer("num_heads")));
  }
  const HeadsToAttend heads{parts[0], concatenate(builder, {inputs[kPastKeys], parts[1]}, 2),
                            concatenate(builder, {inputs[kPastValues], parts[2]}, 2), inputs[kScoreBias]};
  return {merge_heads(builder, attend_with_mask(node, heads, inputs[kMask], builder).output), heads.keys,
          heads.values};
}

/// Writes `fresh` at `positions` into the past, which grows to `length` if it is shorter.
ValueId updated_cache(Builder& builder, ValueId past, ValueId fresh, ValueId positions, std::int64_t length) {
  const TensorType type = builder.type(fresh);
  TensorType growth = type;
  growth.shape[2] = std::max<std::int64_t>(0, length - (past == kAbsent ? 0 : builder.type(past).dim(2)));
  const ValueId cache = concatenate(builder, {past, filled(builder, 0, growth)}, 2);
  return builder.op("ScatterElements",
                    {cache, builder.op("Expand", {positions, builder.ints(type.shape)}), fresh},
                    {{"axis", std::int64_t{2}}});
}

constexpr std::size_t kTotalLength = 6;

ValueIds expand_group_query_attention(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  constexpr std::size_t kPastKeys = 3, kPastValues = 4, kLastKeys = 5, kCosines = 7, kSines = 8,
                        kPositions = 9;
  const Attributes& attributes = node.attributes();
  for (std::size_t input = kPositions + 1; input < node.input_count(); ++input)
    if (node.has(input)) unsupported("input ", input, " is not supported");
  if (attributes.integer("smooth_softmax", 0) == 1 || attributes.flag("sliding_window_cache") ||
      node.wants(3))
    unsupported("smooth_softmax, sliding_window_cache and the qk output are not supported");
  const std::int64_t query_heads = attributes.integer("num_heads"),
                     key_heads = attributes.integer("kv_num_heads");
  require(std::min(query_heads, key_heads) > 0 && std::max(query_heads, key_heads) <= INT32_MAX,
          "the numbers of heads are out of range");
  const std::int64_t queries = shape_of_rank(builder, inputs[0], 3, "the query")[1];
  require(node.has(kLastKeys) && node.type(kTotalLength).size() == 1,
          "it needs seqlens_k and one total length");
  const std::int64_t total = node.value(kTotalLength).to_ints()[0];
  require(total >= queries, "total_sequence_length is ", total, ", but there are ", queries, " queries");

  ValueIds parts = node.has(1) ? ValueIds{split_heads(builder, inputs[0], query_heads),
                                          split_heads(builder, inputs[1], key_heads),
                                          split_heads(builder, inputs[2], key_heads)}
                               : builder.emit("Split",
                                              {split_heads(builder, inputs[0], query_heads + 2 * key_heads),
                                               builder.ints({query_heads, key_heads, key_heads})},
                                              {{"axis", std::int64_t{1}}}, 3);
  // A prompt starts at zero and may be padded after its end; later queries end at the last key.
  const ValueId last_keys = builder.cast(inputs[kLastKeys], DType::int64);
  const ValueId first =
      total == queries ? builder.ints({0}) : with_scalar(builder, "Sub", last_keys, queries - 1);
  const ValueId positions = query_positions(builder, first, queries);
  if (attributes.flag("do_rotary")) {
    require(node.has(kCosines) && node.has(kSines), "do_rotary needs the two caches");
    const ValueId rows = node.has(kPositions)
                             ? inputs[kPositions]
                             : builder.reshape(positions, {builder.type(first).size(), queries});
    const ValueId cosines = builder.op("Gather", {inputs[kCosines], rows}),
                  sines = builder.op("Gather", {inputs[kSines], rows});
    for (const int i : {0, 1})
      parts[i] = rotate_heads(builder, parts[i], cosines, sines, attributes.flag("rotary_interleaved"));
  }

  HeadsToAttend heads{.queries = parts[0],
                      .keys = updated_cache(builder, inputs[kPastKeys], parts[1], positions, total),
                      .values = updated_cache(builder, inputs[kPastValues], parts[2], positions, total),
                      .scale = attributes.real("scale", 0),
                      .softcap = attributes.real("softcap", 0)};
  if (!attributes.flag("causal", true)) unsupported("only causal attention is supported");
  const std::int64_t window = attributes.integer("local_window_size", -1);
  heads.bias = band_penalty(builder, positions, builder.type(heads.keys).dim(2), window > 0 ? window - 1 : -1,
                            0, node.dtype(0));
  return {merge_heads(builder, attend(builder, heads).output), heads.keys, heads.values};
}

}  // namespace

void register_fused_attention(Registry& registry) {
  const std::string limits = "No rotary embedding, shared buffer or four-axis mask";
  registry.add({.name = "com.microsoft::Attention",
                .min_inputs = 2,
                .max_inputs = 7,
                .expand = expand_packed_attention,
                .note = limits,
                .known_attributes = {"mask_filter_value", "rotary_embedding_dim"}});
  registry.add({.name = "com.microsoft::QAttention",
                .min_inputs = 5,
                .max_inputs = 9,
                .expand = expand_quantized_attention,
                .note = limits,
                .known_attributes = {"mask_filter_value"}});
  registry.add({.name = "com.microsoft::MultiHeadAttention",
                .max_inputs = 10,
                .expand = expand_multi_head_attention,
                .note = "No packed inputs or shared buffer",
                .known_attributes = {"mask_filter_value"}});
  registry.add({.name = "com.microsoft::GroupQueryAttention",
                .max_inputs = 17,
                .value_inputs = {kTotalLength},
                .expand = expand_group_query_attention,
                .note = "Causal; no attention bias, head sink or quantized cache",
                .traits = {.cache_inputs = {3, 4}},
                .known_attributes = {"k_norm_epsilon", "k_quant_type", "kv_cache_bit_width", "q_norm_epsilon",
                                     "qk_norm_epsilon", "qk_output", "rotary_interleaved", "v_quant_type"}});
}

}  // namespace nnpa::ops
