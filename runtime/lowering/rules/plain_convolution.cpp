#include "nnpa/runtime/lowering/rules/plain_convolution.hpp"

#include <numeric>

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/lowering/parts.hpp"

namespace nnpa::lowering {
namespace {

using isa::TensorView;

// The fewest groups of this many channels that fill whole sticks.
std::int64_t groups_for_sticks(std::int64_t channels) {
  constexpr auto kStick = static_cast<std::int64_t>(isa::kStickCells);
  return kStick / std::gcd(kStick, channels);
}

TensorView channels_of(const TensorView& view, ChannelRange range) {
  return column_slice(view, range.first, range.count);
}

// One instruction, or one for each slice of the output channels if those are over a limit.
void submit(const DeviceCall& call, const std::array<TensorView, 3>& operands, const TensorView& output,
            const isa::Parameters& parameters) {
  const TensorView &input = operands[0], &kernel = operands[1], &bias = operands[2];
  // A kernel's E4 is its height, and cannot be cut as a stack can.
  const TensorView taps{.dims = {1, kernel.dims.e4 * kernel.dims.e3, kernel.dims.e2, kernel.dims.e1}};
  const std::uint32_t width =
      std::min(most_columns(call.device(), taps), most_columns(call.device(), output));
  if (output.dims.e1 <= width)
    return call.submit({isa::Function::convolution, {input, kernel, bias}, {output}, parameters});
  for_each_box({output.dims.e4, 1, 1, output.dims.e1}, {1, 1, 1, width}, [&](const Box& box) {
    const auto slice = [&](const TensorView& view) { return column_slice(view, box.e1, width); };
    call.submit({isa::Function::convolution,
                 {stack_slice(input, box.e4, 1), slice(kernel), slice(bias)},
                 {slice(stack_slice(output, box.e4, 1))},
                 parameters});
  });
}

}  // namespace

struct PlainConvolution::TiledBundle {
  const Bundle* layout;
  std::vector<TensorView> kernels;
  TensorView bias;
};

PlainConvolution::PlainConvolution(Lowering& node, const Filters& filters, const Sliding& sliding,
                                   std::optional<std::uint16_t> ceiling)
    : sliding_(sliding), ceiling_(ceiling), groups_(filters.groups) {
  const std::int64_t group_inputs = filters.inputs / groups_, group_outputs = filters.outputs / groups_;
  groups_in_bundle_ =
      std::min(groups_, std::max(groups_for_sticks(group_inputs), groups_for_sticks(group_outputs)));
  need_descriptor(tile_axes({filters.outputs, filters.inputs, filters.height, filters.width}, 3, 1, 0));
  // The narrowest slice of a kernel is one stick of output channels, for each tap and input channel.
  const std::uint64_t fitting =
      node.driver().capabilities().max_tensor_bytes / isa::kStickBytes / (filters.height * filters.width);
  const std::uint64_t most = std::min<std::uint64_t>({node.limits().e2, node.limits().e1, fitting});
  const std::uint32_t stretch =
      even_step(groups_in_bundle_ * group_inputs,
                std::max(most / isa::kStickCells, std::uint64_t{1}) * isa::kStickCells, isa::kStickCells);
  for (std::int64_t group = 0; group < groups_; group += groups_in_bundle_) {
    const std::int64_t end = std::min(group + groups_in_bundle_, groups_);
    Bundle& bundle = bundles_.emplace_back(Bundle{{group * group_outputs, (end - group) * group_outputs}});
    for (std::int64_t first = group * group_inputs; first < end * group_inputs; first += stretch) {
      bundle.kernels.emplace_back(
          node, filters, bundle.outputs,
          ChannelRange{first, std::min<std::int64_t>(stretch, end * group_inputs - first)});
    }
  }
  if (!node.has(2) || bundles_[0].kernels.size() > 1)
    zeros_ = node.filled(0, {1, 1, 1, static_cast<std::uint32_t>(filters.outputs)});
  if (!node.has(2) || node.is_constant(2)) bias_ = node.has(2) ? node.row(node.op().input(2)) : zeros_;
  in_blocks_ =
      !entry_fits(node.driver().capabilities(), {.dims = sliding.image(sliding.needs_padding(), stretch)});
}

bool PlainConvolution::is_mostly_zeros() const {
  constexpr std::int64_t kMostWorthBundling = 4;
  return groups_in_bundle_ > kMostWorthBundling;
}

std::string PlainConvolution::note(const std::string& first) const {
  Strings notes{first};
  if (groups_ > 1)
    notes.push_back(text(groups_, " groups as ", bundles_.size(),
                         bundles_.size() == 1 ? " convolution" : " convolutions"));
  if (in_blocks_ || sliding_.needs_padding()) notes.emplace_back(in_blocks_ ? kInBlocks : kPaddedFirst);
  std::erase(notes, "");
  return joined(notes, "; ");
}

void PlainConvolution::operator()(DeviceCall& call, const TensorView& input, const TensorView& output) const {
  const TensorView bias =
      bias_ ? call.weights(bias_) : call.tile(call.host_in(2).data<float>(), tile_matrices({output.dims.e1}));
  std::vector<TiledBundle> tiled;
  for (const Bundle& bundle : bundles_) {
    tiled.push_back({&bundle, {}, channels_of(bias, bundle.outputs)});
    for (const KernelPiece& kernel : bundle.kernels) tiled.back().kernels.push_back(kernel.tiled(call));
  }
  const auto apply = [&](const TensorView& x, const TensorView& y, const isa::Parameters& window) {
    if (tiled.size() == 1 && tiled[0].kernels.size() == 1) return convolve(call, tiled[0], x, y, window);
    // A slice of the channels is contiguous only within one image.
    for (const TiledBundle& bundle : tiled) {
      for (std::uint32_t image = 0; image < x.dims.e4; ++image)
        convolve(call, bundle, stack_slice(x, image, 1), stack_slice(y, image, 1), window);
    }
  };
  if (in_blocks_) {
    const isa::Dims limits = call.device().limits();
    return sliding_.in_blocks(call, input, output, 0, limits.e3, limits.e2, apply);
  }
  const bool pads = sliding_.needs_padding();
  apply(pads ? sliding_.padded(call, input, 0) : input, output, sliding_.parameters(pads));
}

// Input channels over the limit go in stretches, whose results are summed before any RELU.
void PlainConvolution::convolve(const DeviceCall& call, const TiledBundle& bundle, const TensorView& input,
                                const TensorView& output, isa::Parameters parameters) const {
  const TensorView result = channels_of(output, bundle.layout->outputs);
  const auto stretch = [&](std::uint32_t i, const TensorView& term) {
    const TensorView bias = i == 0 ? bundle.bias : channels_of(call.weights(zeros_), bundle.layout->outputs);
    submit(call, {channels_of(input, bundle.layout->kernels[i].inputs()), bundle.kernels[i], bias}, term,
           parameters);
  };
  if (bundle.kernels.size() == 1) {
    if (ceiling_) parameters.conv_activation = isa::ConvActivation::relu;
    parameters.clip = ceiling_.value_or(0);
    return stretch(0, result);
  }
  std::optional<Temporary> unclipped;
  const TensorView sum = ceiling_ ? unclipped.emplace(call, result.dims).view() : result;
  fold_terms(call, isa::Function::add, bundle.kernels.size(), sum, stretch);
  if (ceiling_) call.map(isa::Function::relu, {sum}, result, {.clip = *ceiling_});
}

}  // namespace nnpa::lowering
