// Between fp32 and ONNX's float16, with the bits of isa::from_binary16 and isa::to_binary16.
#pragma once

#include "nnpa/runtime/ops/elementwise/broadcast.hpp"

namespace nnpa::ops {

void widen_binary16(const ElementRun& run);
void narrow_to_binary16(const ElementRun& run);

}  // namespace nnpa::ops
