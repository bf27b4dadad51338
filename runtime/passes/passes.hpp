// The rewrites of float operations. A Stack says which of them run, and in what order.
#pragma once

#include "nnpa/runtime/passes/program.hpp"

namespace nnpa::passes {

// Each of these is a rule for Program::rewrite.

/// Drops identities, and joins runs of reshapes and of transposes.
ValueIds simplify_views(Program& program, const Op& op);
/// Finds GELU, in its erf and tanh forms, among simple operators.
ValueIds recognize_gelu(Program& program, const Op& op);
/// Finds a layer normalisation, then its gain and its bias.
ValueIds recognize_layer_norm(Program& program, const Op& op);
/// Makes every fp32 matmul a FusedMatMul, and moves transposes of the last two axes into it.
ValueIds fuse_transposes(Program& program, const Op& op);
/// Moves a bias, a scale or a batch norm into the convolution or matmul before it.
ValueIds fuse_affine(Program& program, const Op& op);
/// Moves a Relu or a Clip from zero into the convolution or matmul before it.
ValueIds fuse_clamp(Program& program, const Op& op);

/// Whether a factor may be folded into weights. Scaling by zero or by a mask's value is no rescale: it would
/// change what an infinite operand gives. A tiny scale would make the weights too small for the device.
bool is_plain_scale(const Tensor& scale);

/// An inference batch norm as x * scale + shift, with vectors of one value for each channel.
struct Affine {
  ValueId scale = kAbsent, shift = kAbsent;
};
/// Nothing unless the statistics are constant.
std::optional<Affine> batch_norm_as_affine(Program& program, const Op& op);

}  // namespace nnpa::passes
