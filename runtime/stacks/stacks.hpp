// The software stacks that can be simulated.
#pragma once

#include "nnpa/runtime/plan/stack.hpp"

namespace nnpa::stacks {

/// Our own runtime, which is the best that we know how to do.
const plan::Stack& nnpa_sim();

/// IBM's compiler as it is today, and as it was when its latency was measured on a z16.
const plan::Stack& onnx_mlir_today();
const plan::Stack& onnx_mlir_2023();

const plan::Stack& find(StackKind kind);

}  // namespace nnpa::stacks
