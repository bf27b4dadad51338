#include "nnpa/runtime/lowering/rules/sliding.hpp"

#include "nnpa/runtime/lowering/parts.hpp"

namespace nnpa::lowering {
namespace {

// So many outputs along an axis, with just the input that they need.
SlidingAxis block_of(const SlidingAxis& axis, std::int64_t outputs) {
  SlidingAxis block{.kernel = axis.kernel, .stride = axis.stride, .output = outputs};
  block.input = block.span();
  return block;
}

std::uint32_t most_outputs(const SlidingAxis& axis, std::int64_t most_inputs, std::uint64_t unit) {
  return even_step(axis.output, std::max<std::int64_t>(most_inputs - axis.kernel, 0) / axis.stride + 1, unit);
}

}  // namespace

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

isa::Dims Sliding::image(bool padded, std::uint32_t channels) const {
  const auto size = [&](const SlidingAxis& axis) {
    return static_cast<std::uint32_t>(std::min<std::int64_t>(padded ? axis.span() : axis.input, UINT32_MAX));
  };
  return {1, size(h), size(w), channels};
}

void Sliding::in_blocks(const DeviceCall& call, const isa::TensorView& input, const isa::TensorView& output,
                        float fill, std::int64_t tallest, std::int64_t widest, const Apply& apply) const {
  // In smaller blocks, the borders that neighbours share and the weights would be read too often.
  constexpr std::uint64_t kPositionsWorthABlock = 4096;
  const auto block = [&](isa::Dims size) { return Sliding(block_of(h, size.e3), block_of(w, size.e2)); };
  const auto bytes = [&](isa::Dims size) {
    return std::max(isa::TensorView{.dims = block(size).image(true, input.dims.e1)}.bytes(),
                    isa::TensorView{.dims = size}.bytes());
  };
  isa::Dims step{1, most_outputs(h, tallest, 1), most_outputs(w, widest, isa::kSticksPerPage),
                 output.dims.e1};
  for (;;) {
    const std::uint64_t positions = std::uint64_t{step.e3} * step.e2;
    const std::uint64_t most =
        positions > kPositionsWorthABlock ? staging_bytes(call.device()) : call.device().max_tensor_bytes;
    if (positions == 1 || bytes(step) <= most) break;
    if (step.e3 >= step.e2) {
      step.e3 = isa::ceil_div(step.e3, 2);
    } else {
      step.e2 = even_step(w.output, isa::ceil_div(step.e2, 2), isa::kSticksPerPage);
    }
  }
  step.e4 = std::max<std::uint64_t>(staging_bytes(call.device()) / bytes(step), 1);

  for_each_box(output.dims, step, [&](const Box& box) {
    const Sliding windows = block(box.size);
    isa::Dims size = windows.image(true, input.dims.e1);
    size.e4 = box.size.e4;
    const Part from(call, input,
                    {box.e4, box.e3 * h.stride - h.before, box.e2 * w.stride - w.before, 0, size});
    const Part to(call, output, box);
    apply(from.load(fill), to.view(), windows.parameters(true));
    to.store();
  });
}

}  // namespace nnpa::lowering
