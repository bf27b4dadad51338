// The rewrites that bring quantized models, and float models that are to be quantized, to 8-bit products.
#pragma once

#include "nnpa/runtime/passes/pass.hpp"

namespace nnpa::passes {

/// For a model that is quantized already. It must see the weights before any fusion has rescaled them.
void fuse_quantized(Program& program, isa::CellFormat format);

/// Quantizes the matmuls and convolutions that the session's setting or their own pin selects.
void quantize_dynamically(Program& program, const std::optional<Quantization>& quantization);
/// The same for the fp32 matmuls and one-group Convs that the caller selects.
void quantize_selected(Program& program, const Quantization& scheme,
                       const std::function<bool(const Op&)>& selects);

// These follow both, once the float operations have been fused too.

/// Makes one operation of a gain and a bias for each channel on the way into a quantized product.
void join_input_rescaling(Program& program);
/// A rule that moves a quantized product's scales by channel into the float weights that come next. That
/// leaves it one scale, which the s8 unit applies by itself.
ValueIds pass_on_channel_scales(Program& program, const Op& next);
/// Has products that read the same tensor share its scale and, where the host makes them, its codes.
void share_codes(Program& program, const PassOptions& options);

// The steps of fuse_quantized, in order.

/// Warns, by node, of constant scales that cannot be meant.
void check_scales(Program& program);
/// Delays each dequantization past the operators that only move elements, and joins it to a quantization
/// that follows.
void keep_codes(Program& program);
/// Makes one quantized product of a float one on dequantized operands, or of an integer one and its rescale.
/// Takes in the bias and the ReLU that follow.
ValueIds fuse_quantized_product(Program& program, const Op& op);
/// Takes a constant factor, addend or batch norm that follows a quantized product into its scales and bias.
ValueIds fold_rescaling(Program& program, const Op& op);
/// Where only products read the codes of a tensor, has them quantize it themselves, as the device can.
void quantize_in_products(Program& program);

}  // namespace nnpa::passes
