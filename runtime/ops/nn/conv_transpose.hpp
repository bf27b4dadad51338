// The geometry of ConvTranspose.
#pragma once

#include "nnpa/runtime/ops/nn/window.hpp"

namespace nnpa::ops {

/// Tap t of input i goes to output i * stride + t * dilation - pads_begin. It resolves auto_pad, output_shape
/// and output_padding into pads_begin and `output`; pads_end then means nothing.
Window transposed_window(const Attributes& attributes, const Shape& x, const Shape& weights);

}  // namespace nnpa::ops
