// ONNX's Attention.
#include <limits>

#include "nnpa/runtime/ops/composite/heads.hpp"

namespace nnpa::ops {
namespace {

constexpr double kNoAttention = -std::numeric_limits<double>::infinity();

/// A mask as a bias on the scores. Keys beyond its end are barred.
ValueId mask_as_bias(Builder& builder, ValueId mask, std::int64_t keys, DType dtype) {
  TensorType rest{dtype, builder.type(mask).shape};
  const ValueId bias = builder.type(mask).dtype == DType::boolean
                           ? score_penalty(builder, mask, kNoAttention, dtype)
                           : builder.cast(mask, dtype);
  if (rest.shape.empty()) return builder.reshape(bias, {1});
  if (rest.shape.back() >= keys || rest.shape.back() == 1) return bias;
  rest.shape.back() = keys - rest.shape.back();
  return concatenate(builder, {bias, filled(builder, kNoAttention, rest)}, -1);
}

ValueIds expand_attention(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  constexpr std::size_t kMask = 3, kPastKeys = 4, kPastValues = 5, kKeyCounts = 6;
  const Attributes& attributes = node.attributes();
  const DType dtype = shared_float_dtype(node, {1, kPastKeys});
  require(node.has(kPastKeys) == node.has(kPastValues), "past_key and past_value must be given together");
  const auto with_past = [&](std::size_t past, std::size_t input) {
    const ValueId fresh = split_heads(builder, inputs[input], attributes.integer("kv_num_heads", 0));
    return concatenate(builder, {inputs[past], fresh}, 2);
  };
  const ValueId present_values = with_past(kPastValues, 2);
  HeadsToAttend heads{.queries = split_heads(builder, inputs[0], attributes.integer("q_num_heads", 0)),
                      .keys = with_past(kPastKeys, 1),
                      .values = builder.cast(present_values, dtype),
                      .scale = attributes.real("scale", 0),
                      .softcap = attributes.real("softcap", 0)};
  const std::int64_t queries = builder.type(heads.queries).dim(2), keys = builder.type(heads.keys).dim(2);

  if (node.has(kMask)) heads.bias = mask_as_bias(builder, inputs[kMask], keys, dtype);
  ValueId first_query = builder.ints({node.has(kPastKeys) ? node.shape(kPastKeys)[2] : 0});
  if (node.has(kKeyCounts)) {
    const ValueId counts = builder.reshape(inputs[kKeyCounts], {node.type(kKeyCounts).size(), 1, 1, 1});
    const ValueId real_keys = builder.op("Less", {counting(builder, keys), counts});
    heads.bias = add_present(builder, heads.bias, score_penalty(builder, real_keys, kNoAttention, dtype));
    first_query = with_scalar(builder, "Sub", counts, queries);
  }
  const std::int64_t left = attributes.integer("left_window_size", -1);
  const std::int64_t right = attributes.flag("is_causal") ? 0 : attributes.integer("right_window_size", -1);
  heads.may_bar_all = heads.bias != kAbsent || left >= 0;
  const ValueId positions = query_positions(builder, first_query, queries);
  heads.bias = add_present(builder, heads.bias, band_penalty(builder, positions, keys, left, right, dtype));

  const std::int64_t stage = attributes.integer("qk_matmul_output_mode", 0);
  require(stage >= 0 && stage <= 3, "qk_matmul_output_mode ", stage, " is out of range");
  const Attended attended = attend(builder, heads);
  return {node.type(0).rank() == 3 ? merge_heads(builder, attended.output) : attended.output, heads.keys,
          present_values, attended.stages[stage]};
}

}  // namespace

void register_attention(Registry& registry) {
  registry.add({.name = "Attention",
                .min_inputs = 3,
                .max_inputs = 7,
                .expand = expand_attention,
                .known_attributes = {"right_window_size", "softmax_precision"}});
}

}  // namespace nnpa::ops
