#include "nnpa/runtime/ops/nn/window.hpp"

#include <algorithm>

namespace nnpa::ops {
namespace {

/// Keeps the product of any two window sizes inside 64 bits.
constexpr std::int64_t kLargestWindowSize = INT32_MAX;

Ints checked_list(Ints values, std::string_view name, std::size_t count, std::int64_t least) {
  if (values.empty()) values.assign(count, least);
  require(values.size() == count, name, " has ", values.size(), " entries, but needs ", count);
  for (const std::int64_t value : values)
    require(value >= least && value <= kLargestWindowSize, name, " ", values, " is out of range");
  return values;
}

}  // namespace

Window window_attributes(const Attributes& attributes, const Ints& kernel) {
  const std::size_t axes = kernel.size();
  const Ints pads = checked_list(attributes.ints("pads"), "pads", 2 * axes, 0);
  return {.kernel = checked_list(kernel, "the kernel shape", axes, 1),
          .strides = checked_list(attributes.ints("strides"), "strides", axes, 1),
          .dilations = checked_list(attributes.ints("dilations"), "dilations", axes, 1),
          .pads_begin = Ints(pads.begin(), pads.begin() + axes),
          .pads_end = Ints(pads.begin() + axes, pads.end())};
}

Window resolve_window(const Attributes& attributes, const Shape& input_shape, const Ints& kernel) {
  const Shape input = spatial_axes(input_shape);
  require(kernel.size() == input.size(), "the kernel shape ", kernel, " does not suit the input ",
          input_shape);
  Window window = window_attributes(attributes, kernel);

  const std::string auto_pad = attributes.string("auto_pad", "NOTSET");
  const bool same = auto_pad == "SAME_UPPER" || auto_pad == "SAME_LOWER";
  require(same || auto_pad == "VALID" || auto_pad == "NOTSET" || auto_pad.empty(), "unknown auto_pad '",
          auto_pad, "'");
  const bool round_up = attributes.flag("ceil_mode") && !same;

  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    const std::int64_t size = input[axis], stride = window.strides[axis], extent = window.extent(axis);
    std::int64_t &before = window.pads_begin[axis], &after = window.pads_end[axis];
    if (same) {
      const std::int64_t count = (size + stride - 1) / stride;
      const std::int64_t total = std::max<std::int64_t>(0, (count - 1) * stride + extent - size);
      before = auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2;
      after = total - before;
      window.output.push_back(count);
      continue;
    }
    if (auto_pad == "VALID") before = after = 0;
    const std::int64_t slack = size + before + after - extent + (round_up ? stride - 1 : 0);
    require(slack >= 0 || size == 0, "the kernel ", kernel, " is larger than the padded input ", input_shape);
    std::int64_t count = slack < 0 ? 0 : slack / stride + 1;
    // Rounding up may not add a window that starts beyond the data.
    if (round_up && count > 0 && (count - 1) * stride >= size + before) --count;
    window.output.push_back(count);
  }
  return window;
}

Shape spatial_axes(const Shape& shape) {
  require(shape.size() >= 3, "the shape ", shape, " needs batch, channel and spatial axes");
  return {shape.begin() + 2, shape.end()};
}

Shape image_shape(std::int64_t batch, std::int64_t channels, const Shape& spatial) {
  Shape shape = spatial;
  shape.insert(shape.begin(), {batch, channels});
  return shape;
}

}  // namespace nnpa::ops
