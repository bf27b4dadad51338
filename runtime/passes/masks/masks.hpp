// Brings masked softmaxes into a form that the device can run. docs/attention.md explains the method.
#pragma once

#include "nnpa/runtime/passes/pass.hpp"

namespace nnpa::passes {

/// Joins each Softmax, the steps that mask its scores and the guard after it into one MaskedSoftmax. Where
/// the steps cannot be joined, the host takes them, and prepares their result for a plain Softmax.
void fuse_masks(Program& program, const PassOptions& options);

/// Sets Origin::needs_fp32 for the operations that make a mask, or read one that has not been prepared.
void protect_masks(Program& program, const PassOptions& options);

}  // namespace nnpa::passes
