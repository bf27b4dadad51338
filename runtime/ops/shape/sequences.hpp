// Between one tensor and the items of a sequence, as values of a plan.
#pragma once

#include "nnpa/runtime/ops/operator.hpp"

namespace nnpa::ops {

/// An operator's position in a sequence of `size`, counted from the start. Without `given` it is the last
/// that is allowed. `may_be_end` allows the one after the last item.
std::int64_t sequence_position(const Tensor& given, std::int64_t size, bool may_be_end);

/// SplitToSequence. `split` may be absent.
ValueIds split_into_items(Builder& builder, ValueId whole, const Attributes& attributes, const Tensor& split);

/// ConcatFromSequence.
ValueId join_items(Builder& builder, ValueIds items, const Attributes& attributes);

}  // namespace nnpa::ops
