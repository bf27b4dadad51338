#include "nnpa/runtime/ops/composite/heads.hpp"

#include <cmath>
#include <limits>

namespace nnpa::ops {
namespace {

constexpr double kBarred = -std::numeric_limits<double>::infinity();

}  // namespace

ValueId split_heads(Builder& builder, ValueId value, std::int64_t heads) {
  if (value != kAbsent && builder.type(value).rank() == 4) return value;
  const Shape shape = shape_of_rank(builder, value, 3, "a query, key or value");
  require(heads > 0 && shape[2] % heads == 0, "the shape ", shape, " does not split into ", heads, " heads");
  return builder.transpose(builder.reshape(value, {shape[0], shape[1], heads, shape[2] / heads}),
                           {0, 2, 1, 3});
}

ValueId merge_heads(Builder& builder, ValueId value) {
  const Shape shape = builder.type(value).shape;
  return builder.reshape(builder.transpose(value, {0, 2, 1, 3}), {shape[0], shape[2], shape[1] * shape[3]});
}

ValueId query_positions(Builder& builder, ValueId first, std::int64_t queries) {
  return builder.op("Add", {builder.reshape(first, {builder.type(first).size(), 1, 1, 1}),
                            builder.reshape(counting(builder, queries), {queries, 1})});
}

ValueId score_penalty(Builder& builder, ValueId allowed, double penalty, DType dtype) {
  return builder.op("Where", {allowed, builder.scalar(0, dtype), builder.scalar(penalty, dtype)});
}

ValueId band_penalty(Builder& builder, ValueId positions, std::int64_t keys, std::int64_t left,
                     std::int64_t right, DType dtype) {
  if (left < 0 && right < 0) return kAbsent;
  const ValueId ahead = builder.op("Sub", {counting(builder, keys), positions});
  const auto within = [&](std::string_view comparison, std::int64_t limit) {
    return builder.op(comparison, {ahead, builder.ints({limit})});
  };
  ValueId allowed = right >= 0 ? within("LessOrEqual", right) : within("GreaterOrEqual", -left);
  if (left >= 0 && right >= 0) allowed = builder.op("And", {allowed, within("GreaterOrEqual", -left)});
  return score_penalty(builder, allowed, kBarred, dtype);
}

Attended attend(Builder& builder, const HeadsToAttend& heads) {
  const Shape q = builder.type(heads.queries).shape, k = builder.type(heads.keys).shape;
  const Shape v = builder.type(heads.values).shape;
  require(k[0] == q[0] && k[1] > 0 && q[1] % k[1] == 0 && k[3] == q[3] &&
              std::equal(k.begin(), k.end() - 1, v.begin()),
          "the queries ", q, ", keys ", k, " and values ", v, " do not agree");
  const Shape scores{q[0], q[1], q[2], k[2]};
  // The queries of a group become the rows of one matrix, so that no key or value is copied.
  const auto grouped = [&](ValueId value, std::int64_t columns) {
    return builder.reshape(value, {q[0], k[1], q[1] / k[1] * q[2], columns});
  };

  Attended result{};
  auto& [raw, capped, biased, probabilities] = result.stages;
  const ValueId scaled =
      with_scalar(builder, "Mul", heads.queries, heads.scale != 0 ? heads.scale : 1 / std::sqrt(q[3]));
  raw = builder.op("nnpa::FusedMatMul", {grouped(scaled, q[3]), heads.keys},
                   {{"transpose_b", std::int64_t{1}}});
  capped = raw = builder.reshape(raw, scores);
  if (heads.softcap > 0) {
    capped = builder.op("Tanh", {with_scalar(builder, "Div", raw, heads.softcap)});
    capped = with_scalar(builder, "Mul", capped, heads.softcap);
  }
  biased = add_present(builder, capped, heads.bias);
  require(builder.type(biased).shape == scores, "the mask does not broadcast to the scores, which are ",
          scores);
  probabilities = builder.op("Softmax", {biased});
  if (heads.may_bar_all) {
    const ValueId best = reduce_axes(builder, "ReduceMax", heads.bias, {-1});
    probabilities = replace_where(builder, with_scalar(builder, "Equal", best, kBarred), 0, probabilities);
  }
  result.output = builder.op("MatMul", {grouped(probabilities, k[2]), heads.values});
  result.output = builder.reshape(result.output, {q[0], q[1], q[2], v[3]});
  return result;
}

ValueId rotate_heads(Builder& builder, ValueId heads, ValueId cosines, ValueId sines, bool interleaved) {
  const Shape x = builder.type(heads).shape, angles = shape_of_rank(builder, cosines, 3, "the cosine cache");
  const std::int64_t pairs = angles[2];
  require(builder.type(sines).shape == angles && (angles[0] == 1 || angles[0] == x[0]) && angles[1] == x[2] &&
              2 * pairs <= x[3],
          "the angles ", angles, " do not suit the heads ", x);

  // An axis of two tells the members of a pair apart.
  const std::int64_t member = interleaved ? 4 : 3;
  const auto paired = [&](ValueId value, Shape shape, std::int64_t members) {
    shape.insert(shape.begin() + member, members);
    return builder.reshape(value, shape);
  };
  const ValueId both = paired(builder.slice(heads, 3, 0, 2 * pairs), {x[0], x[1], x[2], pairs}, 2);
  const ValueId first = builder.slice(both, member, 0, 1), second = builder.slice(both, member, 1, 2);
  const ValueId cosine = paired(cosines, {angles[0], 1, x[2], pairs}, 1);
  const ValueId sine = paired(sines, {angles[0], 1, x[2], pairs}, 1);
  const auto times = [&](ValueId a, ValueId b) { return builder.op("Mul", {a, b}); };
  const ValueId real = builder.op("Sub", {times(first, cosine), times(second, sine)});
  const ValueId imaginary = builder.op("Add", {times(first, sine), times(second, cosine)});
  const ValueId rotated =
      builder.reshape(concatenate(builder, {real, imaginary}, member), {x[0], x[1], x[2], 2 * pairs});
  return 2 * pairs == x[3] ? rotated
                           : concatenate(builder, {rotated, builder.slice(heads, 3, 2 * pairs, x[3])}, 3);
}

}  // namespace nnpa::ops
