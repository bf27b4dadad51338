// Cast to and from strings.
#pragma once

#include "nnpa/runtime/ops/operator.hpp"

namespace nnpa::ops {

/// Input 0 as `to`. One of the two types is string, and the other is no half type.
Prepared prepare_text_cast(const NodeView& node, DType to);

}  // namespace nnpa::ops
