// A convolution's shape in the terms of the fp32 kernels.
#pragma once

#include <optional>

#include "nnpa/runtime/ops/nn/patches.hpp"
#include "nnpa/sim/kernels/convolution.hpp"

namespace nnpa::ops {

/// The sizes alone, or nothing if the input is empty or has more than two spatial axes.
std::optional<kernels::Convolution> planar_convolution(const ConvShape& shape, const Shape& input);

}  // namespace nnpa::ops
