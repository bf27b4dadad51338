// Convolution, and transposed convolution as a convolution of an input with zeros between its elements.
#include "nnpa/runtime/lowering/rules/sliding.hpp"
#include "nnpa/runtime/passes/patterns.hpp"
#include "nnpa/sim/kernels/copy.hpp"

namespace nnpa::lowering {
namespace {

using isa::TensorView;

struct ConvolutionWeights {
  WeightsHandle kernel, bias;

  // `weights` is (outputs, inputs, [height,] width).
  ConvolutionWeights(Lowering& node, ValueId weights) {
    Shape shape = node.program().shape(weights);
    if (shape.size() == 3) shape.insert(shape.begin() + 2, 1);
    kernel = node.weights(weights, tile_axes(shape, 3, 1, 0), isa::Layout::kernel);
    bias = node.has(2) ? node.row(node.op().input(2)) : node.filled(0, {1, 1, 1, kernel->spec().dims.e1});
  }

  void convolve(DeviceCall& call, const TensorView& input, const isa::Parameters& parameters) const {
    call.submit({isa::Function::convolution,
                 {input, call.weights(kernel), call.weights(bias)},
                 {call.out()},
                 parameters});
  }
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
  const bool pads = sliding.needs_padding();
  isa::Parameters parameters = sliding.parameters(pads);
  if (const auto bounds = passes::fused_bounds(node.op())) {
    need(bounds->low == 0, "the device clips only from zero");
    parameters.conv_activation = isa::ConvActivation::relu;
    parameters.clip = node.ceiling(bounds->high);
  }
  const ConvolutionWeights weights(node, node.op().input(1));
  return {.inputs = {tile_image(node.shape(0))},
          .outputs = {tile_image(node.output_shape())},
          .run =
              [=](DeviceCall& call) {
                weights.convolve(call, pads ? sliding.padded(call, call.in(0), 0) : call.in(0), parameters);
              },
          .note = pads ? kPaddedFirst : ""};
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
  const ConvolutionWeights weights(
      node, program.transpose(flipped, input.size() == 4 ? Ints{1, 0, 2, 3} : Ints{1, 0, 2}));

  const auto run = [=, tiling = tile_image(spread), dense = dense_strides(input)](DeviceCall& call) {
    const std::uint64_t cells = element_count(spread);
    DeviceContext& context = call.context();
    auto* buffer = reinterpret_cast<float*>(context.scratch(cells * sizeof(float)));
    context.run_on_host(traces::HostActivity::layout, "spread",
                        {sim::HostKernel::gather, cells, cells * sizeof(float)});
    if (context.computes_values()) {
      std::fill_n(buffer, cells, 0.0F);
      kernels::strided_copy(input, sizeof(float), call.host_in(0).bytes(), dense, buffer + corner, steps);
    }
    weights.convolve(call, call.tile(buffer, tiling), {.stride_h = 1, .stride_w = 1});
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
