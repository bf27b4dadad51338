// A convolution's shape in the terms of the fp32 kernels.
#pragma once

#include <array>
#include <optional>

#include "nnpa/runtime/ops/nn/patches.hpp"
#include "nnpa/sim/kernels/convolution.hpp"

namespace nnpa::ops {

/// The height and the width of a window, as the kernels take them. Nothing if it has more than two axes.
std::optional<std::array<kernels::ConvAxis, 2>> planar_axes(const Window& window, const Shape& plane);

/// The sizes alone, or nothing if the input is empty or has more than two spatial axes.
std::optional<kernels::Convolution> planar_convolution(const ConvShape& shape, const Shape& input);

}  // namespace nnpa::ops
