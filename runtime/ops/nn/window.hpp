// The sliding window of a convolution or a pool.
#pragma once

#include <cstdint>

#include "nnpa/runtime/graph/graph.hpp"

namespace nnpa::ops {

/// One entry for each spatial axis. Tap t of output o reads input o * stride + t * dilation - pads_begin.
/// With ceil_mode the last window may reach beyond pads_end.
struct Window {
  Ints kernel, strides, dilations, pads_begin, pads_end;
  Shape output;

  /// From the first tap to the last, in input positions.
  std::int64_t extent(std::size_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
};

/// Reads and checks strides, dilations and pads, and leaves `output` empty.
Window window_attributes(const Attributes& attributes, const Ints& kernel);

/// Also resolves auto_pad and ceil_mode. `input_shape` is whole: batch, channels, then the spatial axes.
Window resolve_window(const Attributes& attributes, const Shape& input_shape, const Ints& kernel);

/// The sizes after the batch and the channels. Fails if there are none.
Shape spatial_axes(const Shape& shape);

/// The inverse of spatial_axes.
Shape image_shape(std::int64_t batch, std::int64_t channels, const Shape& spatial);

}  // namespace nnpa::ops
