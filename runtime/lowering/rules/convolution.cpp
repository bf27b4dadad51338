// Convolution, and transposed convolution as a convolution of an input with zeros between its elements.
#include "nnpa/runtime/lowering/parts.hpp"
#include "nnpa/runtime/lowering/rules/sliding.hpp"
#include "nnpa/runtime/passes/patterns.hpp"
#include "nnpa/sim/kernels/copy.hpp"

namespace nnpa::lowering {
namespace {

using isa::TensorView;

class Convolution {
 public:
  // `weights` is (outputs, inputs, [height,] width). `ceiling` is set if a RELU follows.
  Convolution(Lowering& node, ValueId weights, const Sliding& sliding,
              std::optional<std::uint16_t> ceiling = {})
      : sliding_(sliding), ceiling_(ceiling) {
    Shape shape = node.program().shape(weights);
    if (shape.size() == 3) shape.insert(shape.begin() + 2, 1);
    need_descriptor(tile_axes(shape, 3, 1, 0));
    const std::int64_t channels = shape[1];
    // The narrowest slice of a kernel is one stick of output channels, for each tap and input channel.
    const std::uint64_t fitting =
        node.driver().capabilities().max_tensor_bytes / isa::kStickBytes / (shape[2] * shape[3]);
    const std::uint64_t most = std::min<std::uint64_t>({node.limits().e2, node.limits().e1, fitting});
    const std::uint32_t stretch = even_step(
        channels, std::max(most / isa::kStickCells, std::uint64_t{1}) * isa::kStickCells, isa::kStickCells);
    for (std::int64_t first = 0; first < channels; first += stretch) {
      shape[1] = std::min<std::int64_t>(stretch, channels - first);
      const ValueId part =
          stretch == channels ? weights : node.program().slice(weights, 1, first, first + shape[1]);
      kernels_.push_back(node.weights(part, tile_axes(shape, 3, 1, 0), isa::Layout::kernel));
    }
    const isa::Dims row{1, 1, 1, static_cast<std::uint32_t>(shape[0])};
    if (!node.has(2) || kernels_.size() > 1) zeros_ = node.filled(0, row);
    bias_ = node.has(2) ? node.row(node.op().input(2)) : zeros_;
    in_blocks_ =
        !entry_fits(node.driver().capabilities(), {.dims = sliding.image(sliding.needs_padding(), stretch)});
  }

  const char* note() const { return in_blocks_ ? kInBlocks : (sliding_.needs_padding() ? kPaddedFirst : ""); }

  void operator()(DeviceCall& call, const TensorView& input) const {
    if (in_blocks_) {
      const isa::Dims limits = call.device().limits();
      return sliding_.in_blocks(call, input, call.out(), 0, limits.e3, limits.e2,
                                [&](const TensorView& x, const TensorView& y, const isa::Parameters& window) {
                                  convolve(call, x, y, window);
                                });
    }
    const bool pads = sliding_.needs_padding();
    convolve(call, pads ? sliding_.padded(call, input, 0) : input, call.out(), sliding_.parameters(pads));
  }

 private:
  // Input channels over the limit go in stretches, whose results are summed before any RELU.
  void convolve(const DeviceCall& call, const TensorView& input, const TensorView& output,
                isa::Parameters parameters) const {
    if (kernels_.size() == 1) {
      if (ceiling_) parameters.conv_activation = isa::ConvActivation::relu;
      parameters.clip = ceiling_.value_or(0);
      return submit(call, input, 0, output, parameters);
    }
    const std::uint32_t stretch = kernels_[0]->spec().dims.e2;
    for (std::uint32_t image = 0; image < input.dims.e4; ++image) {
      const TensorView result = stack_slice(output, image, 1);
      std::optional<Temporary> unclipped;
      const TensorView sum = ceiling_ ? unclipped.emplace(call, result.dims).view() : result;
      fold_terms(call, isa::Function::add, kernels_.size(), sum,
                 [&](std::uint32_t i, const TensorView& term) {
                   submit(call, column_slice(stack_slice(input, image, 1), i * stretch, stretch), i, term,
                          parameters);
                 });
      if (ceiling_) call.map(isa::Function::relu, {sum}, result, {.clip = *ceiling_});
    }
  }

  // One stretch of the input channels, in slices of the output channels if those are over a limit.
  void submit(const DeviceCall& call, const TensorView& input, std::size_t stretch, const TensorView& output,
              const isa::Parameters& parameters) const {
    const TensorView kernel = call.weights(kernels_[stretch]);
    const TensorView bias = call.weights(stretch == 0 ? bias_ : zeros_);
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

  Sliding sliding_;
  std::optional<std::uint16_t> ceiling_;
  /// One for each stretch of the input channels.
  std::vector<WeightsHandle> kernels_;
  WeightsHandle bias_, zeros_;
  bool in_blocks_ = false;
};

void need_plain_weights(const Lowering& node) {
  need(node.attributes().integer("group", 1) == 1, "the device has no grouped or depthwise convolution");
  need(node.is_constant(1) && (!node.has(2) || node.is_constant(2)), "its weights are not constant");
  need(node.shape(0).size() == 3 || node.shape(0).size() == 4, "the device convolves over one or two axes");
}

DeviceForm lower_conv(Lowering& node) {
  need_plain_weights(node);
  const Sliding sliding(
      ops::resolve_window(node.attributes(), node.shape(0), {node.shape(1).begin() + 2, node.shape(1).end()}),
      node.shape(0));
  std::optional<std::uint16_t> ceiling;
  if (const auto bounds = passes::fused_bounds(node.op())) {
    need(bounds->low == 0, "the device clips only from zero");
    ceiling = node.ceiling(bounds->high);
  }
  const Convolution convolve(node, node.op().input(1), sliding, ceiling);
  return {.inputs = {tile_image(node.shape(0))},
          .outputs = {tile_image(node.output_shape())},
          .run = [=](DeviceCall& call) { convolve(call, call.in(0)); },
          .note = convolve.note()};
}

DeviceForm lower_conv_transpose(Lowering& node) {
  need_plain_weights(node);
  const Attributes& attributes = node.attributes();
  need(!attributes.has("output_shape") && !attributes.string("auto_pad", "").starts_with("SAME"),
       "its padding is not explicit");
  need(std::ranges::all_of(attributes.ints("dilations"), [](std::int64_t d) { return d == 1; }),
       "the device has no dilation");
  const Shape input = node.shape(0);
  const Ints strides = attributes.ints("strides");
  const Ints pads = attributes.ints("pads");

  Shape spread = input;
  for (std::size_t axis = 2; axis < input.size(); ++axis)
    spread[axis] = node.output_shape()[axis] + node.shape(1)[axis] - 1;
  Shape steps = dense_strides(spread);
  std::int64_t corner = 0;
  Program& program = node.program();
  ValueId flipped = node.op().input(1);
  for (std::size_t axis = 2; axis < input.size(); ++axis) {
    const std::int64_t stride = strides.empty() ? 1 : strides[axis - 2];
    const std::int64_t before = node.shape(1)[axis] - 1 - (pads.empty() ? 0 : pads[axis - 2]);
    need(before >= 0 && before + (input[axis] - 1) * stride < spread[axis],
         "its padding is wider than its kernel");
    corner += before * steps[axis];
    steps[axis] *= stride;
    flipped = program.op("Slice", {flipped, program.ints({-1}), program.ints({INT32_MIN}),
                                   program.ints({static_cast<std::int64_t>(axis)}), program.ints({-1})});
  }
  need_descriptor(tile_image(spread));
  const auto along = [&](std::size_t axis) {
    return SlidingAxis{
        .input = spread[axis], .kernel = node.shape(1)[axis], .output = node.output_shape()[axis]};
  };
  const Convolution convolve(node,
                             program.transpose(flipped, input.size() == 4 ? Ints{1, 0, 2, 3} : Ints{1, 0, 2}),
                             {input.size() == 4 ? along(2) : SlidingAxis{}, along(input.size() - 1)});

  const auto run = [=, tiling = tile_image(spread), dense = dense_strides(input)](DeviceCall& call) {
    const std::uint64_t cells = element_count(spread);
    DeviceContext& context = call.context();
    auto* buffer = reinterpret_cast<float*>(context.scratch(cells * sizeof(float)));
    context.run_on_host(traces::HostActivity::layout, "spread",
                        {sim::HostKernel::gather, cells, cells * sizeof(float)}, {writing(buffer, cells)});
    if (context.computes_values()) {
      std::fill_n(buffer, cells, 0.0F);
      kernels::strided_copy(input, sizeof(float), call.host_in(0).bytes(), dense, buffer + corner, steps);
    }
    convolve(call, call.tile(buffer, tiling, sim::Address::of(buffer)));
  };
  return {.outputs = {tile_image(node.output_shape())},
          .run = run,
          .note = "a convolution of the input spread out with zeros"};
}

}  // namespace

void add_convolution_rules(Rules& rules) {
  rules.insert({{"Conv", {lower_conv}}, {"ConvTranspose", {lower_conv_transpose}}});
}

}  // namespace nnpa::lowering
