// The parts that every kind of attention is made of. Heads are (batch, heads, sequence, head size).
#pragma once

#include <array>

#include "nnpa/runtime/ops/composite/expression.hpp"

namespace nnpa::ops {

/// From (batch, sequence, heads * head size). A value that has four axes is split already.
ValueId split_heads(Builder& builder, ValueId value, std::int64_t heads);
ValueId merge_heads(Builder& builder, ValueId value);

/// The position of each query among the keys, as (batch or 1, 1, queries, 1). `first` is int64: the
/// position of the first query, once or for each sample.
ValueId query_positions(Builder& builder, ValueId first, std::int64_t queries);

/// What is added to the scores: 0 where `allowed`, and `penalty` elsewhere.
ValueId score_penalty(Builder& builder, ValueId allowed, double penalty, DType dtype);

/// Bars the keys more than `left` before or `right` after a query's position. A negative limit is none, and
/// with neither the result is absent.
ValueId band_penalty(Builder& builder, ValueId positions, std::int64_t keys, std::int64_t left,
                     std::int64_t right, DType dtype);

struct HeadsToAttend {
  /// Keys and values may have fewer heads, each shared by a group of query heads.
  ValueId queries, keys, values;
  /// Added to the scores, or absent.
  ValueId bias = kAbsent;
  /// Zero for 1 / sqrt(head size).
  float scale = 0;
  float softcap = 0;
  /// Whether the bias may bar every key of a query, whose result is then zero.
  bool may_bar_all = false;
};

struct Attended {
  ValueId output;
  /// The scores: raw, capped, biased, and as probabilities.
  std::array<ValueId, 4> stages;
};

Attended attend(Builder& builder, const HeadsToAttend& heads);

/// Rotates the leading pairs of each head. `cosines` and `sines` are (batch or 1, sequence, pairs).
ValueId rotate_heads(Builder& builder, ValueId heads, ValueId cosines, ValueId sines, bool interleaved);

}  // namespace nnpa::ops
