// Between one tensor and the items of a sequence, as values of a plan.
#pragma once

#include "nnpa/runtime/ops/operator.hpp"

namespace nnpa::ops {

/// SplitToSequence. `split` may be absent.
ValueIds split_into_items(Builder& builder, ValueId whole, const Attributes& attributes, const Tensor& split);

/// ConcatFromSequence.
ValueId join_items(Builder& builder, ValueIds items, const Attributes& attributes);

}  // namespace nnpa::ops
