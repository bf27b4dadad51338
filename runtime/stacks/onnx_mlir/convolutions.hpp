// What the compiler does with a Conv that the device cannot take as it is. Both are for Program::rewrite.
#pragma once

#include "nnpa/runtime/stacks/onnx_mlir/rewrites.hpp"

namespace nnpa::stacks::onnx_mlir {

/// Moves its padding into a Pad, whether or not that helps.
ValueIds pad_explicitly(Program& program, const Op& op, const Target& target);
/// Makes it a MatMul of the weights by the image, which is unfolded into patches unless the kernel is 1x1.
/// Without an accelerator it does so to every Conv that it can.
ValueIds multiply_patches(Program& program, const Op& op, const Target& target);

}  // namespace nnpa::stacks::onnx_mlir
