// What the compiler calls operations.
#pragma once

#include "nnpa/runtime/passes/program.hpp"

namespace nnpa::stacks::onnx_mlir {

/// Whether the operation is one of several that we make of an operator which the compiler keeps whole.
bool is_piece_of_whole(const passes::Op& op);

}  // namespace nnpa::stacks::onnx_mlir
