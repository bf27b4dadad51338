// Convolution in which each output channel reads one input channel.
#pragma once

#include "nnpa/sim/kernels/convolution.hpp"

namespace nnpa::kernels {

/// Whether convolve_depthwise can do the problem, and is the faster way.
bool suits_depthwise(const Convolution& problem);

/// `weights` is in the unpacked order.
void convolve_depthwise(const Convolution& problem, const float* weights);

}  // namespace nnpa::kernels
