#include "nnpa/runtime/lowering/rules/sliding.hpp"

namespace nnpa::lowering {

Sliding::Sliding(const ops::Window& window, const Shape& input) {
  const std::size_t axes = window.kernel.size();
  need(axes == 1 || axes == 2, "the device slides windows over one or two axes");
  for (std::size_t i = 0; i < axes; ++i) {
    need(window.dilations[i] == 1 || window.kernel[i] == 1, "the device has no dilation");
    need(window.pads_begin[i] >= 0, "the device has no negative padding");
    // A stride means nothing to a single window, and may be over the device's limit.
    const bool single =
        window.output[i] == 1 && window.pads_begin[i] == 0 && window.kernel[i] == input[i + 2];
    SlidingAxis& axis = i + 1 == axes ? w : h;
    axis = {input[i + 2], window.kernel[i], single ? 1 : window.strides[i], window.pads_begin[i],
            window.output[i]};
  }
}

isa::Parameters Sliding::parameters(bool padded) const {
  // Zero strides say that the window is the whole input, and allow a larger one.
  const bool whole = is_valid() && h.kernel == h.input && w.kernel == w.input;
  const auto stride = [&](const SlidingAxis& axis) {
    return whole ? 0 : static_cast<std::uint32_t>(std::min<std::int64_t>(axis.stride, UINT32_MAX));
  };
  return {.padding = padded || is_valid() ? isa::Padding::valid : isa::Padding::same,
          .stride_h = stride(h),
          .stride_w = stride(w)};
}

isa::TensorView Sliding::padded(DeviceCall& call, const isa::TensorView& input, float fill) const {
  const isa::TensorView target = call.scratch({input.dims.e4, static_cast<std::uint32_t>(h.span()),
                                               static_cast<std::uint32_t>(w.span()), input.dims.e1});
  call.pad(input, target, h.before, w.before, fill);
  return target;
}

}  // namespace nnpa::lowering
