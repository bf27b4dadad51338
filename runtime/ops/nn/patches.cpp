#include "nnpa/runtime/ops/nn/patches.hpp"

#include <array>

namespace nnpa::ops {

Patches::Patches(Window window, Shape plane)
    : window_(std::move(window)),
      plane_(std::move(plane)),
      plane_size_(element_count(plane_)),
      taps_(element_count(window_.kernel)),
      positions_(element_count(window_.output)) {}

bool Patches::is_identity() const {
  return taps_ == 1 && window_.output == plane_ &&
         std::ranges::all_of(window_.strides, [](Index stride) { return stride == 1; }) &&
         std::ranges::all_of(window_.pads_begin, [](Index pad) { return pad == 0; });
}

void Patches::visit_axis(std::size_t axis, Index tap, Index position, Index offset, RunVisitor visit) const {
  const Index size = plane_[axis], stride = window_.strides[axis], outputs = window_.output[axis];
  for (Index t = 0; t < window_.kernel[axis]; ++t) {
    // Output o reads input o * stride + shift.
    const Index shift = t * window_.dilations[axis] - window_.pads_begin[axis];
    const Index first = shift >= 0 ? 0 : (stride - 1 - shift) / stride;
    const Index end = std::min(outputs, (size - shift + stride - 1) / stride);
    if (first >= end) continue;
    const Index row = tap * window_.kernel[axis] + t;
    if (axis + 1 == plane_.size()) {
      visit(row * positions_ + position * outputs + first, offset * size + first * stride + shift,
            end - first);
      continue;
    }
    for (Index o = first; o < end; ++o)
      visit_axis(axis + 1, row, position * outputs + o, offset * size + o * stride + shift, visit);
  }
}

void Patches::unfold_rows(const std::int8_t* image, Index channels, std::int8_t padding, std::int8_t* rows,
                          Index pitch) const {
  const std::size_t last = plane_.size() - 1;
  const Index width = plane_[last], outputs = window_.output[last], across = window_.kernel[last];
  // Without dilation, the taps along the last axis are one stretch of the image.
  const Index joined = window_.dilations[last] == 1 ? across : 1;
  kernels::parallel_for(
      positions_ / outputs, grain_for(outputs * taps_ * channels), [&](Index begin, Index end) {
        for (Index line = begin; line < end; ++line) {
          for (Index tap = 0; tap < taps_; tap += joined) {
            const std::optional<Index> input_line = line_under(line, tap / across);
            std::int8_t* target = rows + line * outputs * pitch + tap * channels;
            Index x = tap % across * window_.dilations[last] - window_.pads_begin[last];
            for (Index i = 0; i < outputs; ++i, x += window_.strides[last], target += pitch) {
              const Index first = std::max<Index>(x, 0),
                          count = input_line ? std::min(x + joined, width) - first : 0;
              if (count < joined) std::fill_n(target, joined * channels, padding);
              if (count > 0)
                std::copy_n(image + (*input_line * width + first) * channels, count * channels,
                            target + (first - x) * channels);
            }
          }
        }
      });
}

std::optional<Index> Patches::line_under(Index line, Index tap) const {
  Index found = 0, lines = 1;
  for (std::size_t axis = plane_.size() - 1; axis-- > 0; lines *= plane_[axis]) {
    const Index at = line % window_.output[axis] * window_.strides[axis] +
                     tap % window_.kernel[axis] * window_.dilations[axis] - window_.pads_begin[axis];
    if (at < 0 || at >= plane_[axis]) return {};
    found += at * lines;
    line /= window_.output[axis];
    tap /= window_.kernel[axis];
  }
  return found;
}

Ints kernel_of(const Attributes& attributes, const Shape& weights) {
  Ints kernel = spatial_axes(weights);
  const Ints declared = attributes.ints("kernel_shape");
  require(declared.empty() || declared == kernel, "kernel_shape is ", declared, ", but the weights are ",
          weights);
  require(element_count(kernel) > 0, "the weights ", weights, " have an empty kernel");
  return kernel;
}

ConvShape::ConvShape(const Attributes& attributes, const Shape& x, const Shape& weights)
    : patches(resolve_window(attributes, x, kernel_of(attributes, weights)), spatial_axes(x)),
      batch(x[0]),
      channels(x[1]),
      out_channels(weights[0]),
      groups(attributes.integer("group", 1)),
      filter_size(weights[1] * patches.taps()),
      output(image_shape(batch, out_channels, patches.window().output)) {
  require(
      groups > 0 && channels % groups == 0 && channels / groups == weights[1] && out_channels % groups == 0,
      "the weights ", weights, " in ", groups, " groups do not suit the input ", x);
}

Index ConvShape::multiply_adds() const {
  return element_count(std::array{element_count(output), filter_size});
}

Index ConvShape::patch_elements() const {
  return element_count(std::array{filter_size, patches.positions()});
}

}  // namespace nnpa::ops
