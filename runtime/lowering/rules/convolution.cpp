// Conv and ConvTranspose, as plain convolutions.
#include <numeric>

#include "nnpa/runtime/lowering/rules/phases.hpp"
#include "nnpa/runtime/lowering/rules/plain_convolution.hpp"
#include "nnpa/runtime/ops/nn/conv_transpose.hpp"
#include "nnpa/runtime/passes/patterns.hpp"

namespace nnpa::lowering {
namespace {

using isa::TensorView;

DeviceForm image_form(const Lowering& node, const PlainConvolution& convolution, const std::string& note,
                      std::function<void(DeviceCall&)> run) {
  return {.inputs = {tile_image(node.shape(0))},
          .outputs = {tile_image(node.output_shape())},
          .run = std::move(run),
          .only_if_faster = convolution.is_mostly_zeros(),
          .note = convolution.note(note)};
}

/// The height and the width. A window over one axis has a height of one, as a default Axis does.
template <typename Axis>
std::pair<Axis, Axis> both_axes(const ops::Window& window) {
  return {window.kernel.size() == 2 ? Axis(window, 0) : Axis(), Axis(window, window.kernel.size() - 1)};
}

// Tap t of output o reads position o * stride + t * dilation. With P = dilation / gcd(stride, dilation), the
// outputs p, p + P, p + 2P... read only every dilation-th position from p * stride on, and among those
// positions their taps are neighbours.
struct DilatedAxis {
  DilatedAxis() = default;
  DilatedAxis(const ops::Window& window, std::size_t axis) {
    const std::int64_t kernel = window.kernel[axis], stride = window.strides[axis];
    const std::int64_t dilation = kernel == 1 ? 1 : window.dilations[axis],
                       common = std::gcd(stride, dilation);
    const std::int64_t period = dilation / common, phases = std::min(period, window.output[axis]);
    sliding = {.kernel = kernel, .stride = stride / common, .output = (window.output[axis] - 1) / period + 1};
    sliding.input = sliding.span();
    input = {phases, sliding.input, -window.pads_begin[axis], stride, dilation};
    output = {phases, sliding.output, 0, 1, period};
  }

  SlidingAxis sliding;
  PhaseAxis input, output;
};

DeviceForm lower_dilated(Lowering& node, const Filters& filters, const ops::Window& window,
                         std::optional<std::uint16_t> ceiling) {
  const auto [h, w] = both_axes<DilatedAxis>(window);
  const Phases inputs{h.input, w.input}, outputs{h.output, w.output};
  inputs.need_descriptor(node.shape(0)[0]);
  const PlainConvolution convolve(node, filters, {h.sliding, w.sliding}, ceiling);
  return image_form(node, convolve, text("dilated, as ", inputs.count(), " phases"), [=](DeviceCall& call) {
    const TensorView results = outputs.scratch(call, call.out().dims);
    convolve(call, inputs.split(call, call.in(0)), results);
    outputs.merge(call, results, call.out());
  });
}

DeviceForm lower_conv(Lowering& node) {
  const Filters filters = Filters::of(node, /*is_transposed=*/false);
  const ops::Window window =
      ops::resolve_window(node.attributes(), node.shape(0), ops::spatial_axes(node.shape(1)));
  std::optional<std::uint16_t> ceiling;
  if (const auto bounds = passes::fused_bounds(node.op())) {
    need(bounds->low == 0, "the device clips only from zero");
    ceiling = node.ceiling(bounds->high);
  }
  for (std::size_t axis = 0; axis < window.kernel.size(); ++axis) {
    if (window.extent(axis) != window.kernel[axis]) return lower_dilated(node, filters, window, ceiling);
  }
  const PlainConvolution convolve(node, filters, Sliding(window, node.shape(0)), ceiling);
  return image_form(node, convolve, "", [=](DeviceCall& call) { convolve(call, call.in(0), call.out()); });
}

// Input i adds its tap t to position i * stride + t * dilation, and the padding then crops the start. So
// position q * stride + r is a sum of the inputs q, q - 1..., with the weights that lie r, r + stride... into
// the dilated kernel: a plain convolution for each phase r.
struct TransposedAxis {
  TransposedAxis() = default;
  TransposedAxis(const ops::Window& window, std::size_t axis)
      : own_taps(window.kernel[axis]), dilation(window.dilations[axis]) {
    const std::int64_t stride = window.strides[axis], crop = window.pads_begin[axis], first = crop / stride;
    sliding = {.kernel = (window.extent(axis) - 1) / stride + 1,
               .output = (crop + window.output[axis] - 1) / stride - first + 1};
    sliding.input = sliding.span();
    input = {.length = sliding.input, .first = first - (sliding.kernel - 1)};
    output = {stride, sliding.output, first * stride - crop, 1, stride};
  }

  /// Which of the node's taps is this tap of a phase; -1 if none is.
  std::int64_t own_tap(std::int64_t phase, std::int64_t tap) const {
    const std::int64_t offset = phase + (sliding.kernel - 1 - tap) * output.step;
    return offset % dilation == 0 && offset / dilation < own_taps ? offset / dilation : -1;
  }

  std::int64_t own_taps = 1, dilation = 1;
  SlidingAxis sliding;
  PhaseAxis input, output;
};

Ints taps_of_phase(const TransposedAxis& h, const TransposedAxis& w, std::int64_t phase) {
  Ints taps;
  for (std::int64_t i = 0; i < h.sliding.kernel; ++i) {
    for (std::int64_t j = 0; j < w.sliding.kernel; ++j) {
      const std::int64_t row = h.own_tap(phase / w.output.phases, i),
                         column = w.own_tap(phase % w.output.phases, j);
      taps.push_back(row < 0 || column < 0 ? -1 : row * w.own_taps + column);
    }
  }
  return taps;
}

DeviceForm lower_conv_transpose(Lowering& node) {
  constexpr std::int64_t kMostPhases = 1024, kMostTaps = 4096;
  Filters filters = Filters::of(node, /*is_transposed=*/true);
  const auto [h, w] =
      both_axes<TransposedAxis>(ops::transposed_window(node.attributes(), node.shape(0), node.shape(1)));
  const Phases padding{h.input, w.input}, outputs{h.output, w.output};
  need(outputs.count() <= kMostPhases, "its strides would take more than 1,024 convolutions");
  need(h.sliding.kernel <= kMostTaps / w.sliding.kernel, "its kernel is over the device's limit");
  padding.need_descriptor(node.shape(0)[0]);
  outputs.need_descriptor(node.shape(0)[0]);
  filters.height = h.sliding.kernel;
  filters.width = w.sliding.kernel;
  std::vector<PlainConvolution> phases;
  for (std::int64_t phase = 0; phase < outputs.count(); ++phase) {
    filters.taps = taps_of_phase(h, w, phase);
    phases.emplace_back(node, filters, Sliding(h.sliding, w.sliding));
  }
  const auto run = [=](DeviceCall& call) {
    const std::uint32_t images = call.in(0).dims.e4;
    const TensorView padded = padding.split(call, call.in(0)),
                     results = outputs.scratch(call, call.out().dims);
    for (std::size_t phase = 0; phase < phases.size(); ++phase)
      phases[phase](call, padded, stack_slice(results, phase * images, images));
    outputs.merge(call, results, call.out());
  };
  return image_form(node, phases[0],
                    phases.size() > 1 ? text("transposed, as ", phases.size(), " phases") : "", run);
}

}  // namespace

void add_convolution_rules(Rules& rules) {
  rules.insert({{"Conv", {lower_conv}}, {"ConvTranspose", {lower_conv_transpose}}});
}

}  // namespace nnpa::lowering
