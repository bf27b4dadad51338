// Pooling, and the reductions that are pooling by another name.
#include "nnpa/runtime/lowering/rules/sliding.hpp"
#include "nnpa/runtime/passes/patterns.hpp"

namespace nnpa::lowering {
namespace {

using isa::Function;
using isa::TensorView;

// The tallest and widest input of a pool that strides.
constexpr std::int64_t kMaxPoolInput = 1024;

void pool(DeviceCall& call, Function function, const Sliding& sliding, bool pads, const TensorView& input,
          const TensorView& output) {
  isa::Parameters parameters = sliding.parameters(pads);
  parameters.window_h = sliding.h.kernel;
  parameters.window_w = sliding.w.kernel;
  const float fill = function == Function::maxpool2d ? -isa::largest_finite(call.context().cell_format()) : 0;
  call.submit({function, {pads ? sliding.padded(call, input, fill) : input}, {output}, parameters});
}

// How many of a window's positions count in an average, for each output along an axis.
Floats counted_positions(const SlidingAxis& axis, std::int64_t first, std::int64_t end) {
  Floats counts(axis.output);
  for (std::int64_t i = 0; i < axis.output; ++i) {
    const std::int64_t start = i * axis.stride - axis.before;
    counts[i] = static_cast<float>(std::min(start + axis.kernel, end) - std::max(start, first));
  }
  return counts;
}

// The device divides a padded window by its full size. This gives the factors that correct that, if any are
// needed.
WeightsHandle average_correction(Lowering& node, const ops::Window& window, const Sliding& sliding) {
  const bool counts_pads = node.attributes().flag("count_include_pad");
  const auto counts = [&](const SlidingAxis& axis, std::int64_t after) {
    return counts_pads ? counted_positions(axis, -axis.before, axis.input + after)
                       : counted_positions(axis, 0, axis.input);
  };
  const Floats rows = counts(sliding.h, window.kernel.size() == 2 ? window.pads_end[0] : 0);
  const Floats columns = counts(sliding.w, window.pads_end.back());
  Floats factors;
  for (const float row : rows) {
    for (const float column : columns)
      factors.push_back(static_cast<float>(sliding.h.kernel * sliding.w.kernel) / (row * column));
  }
  if (std::ranges::all_of(factors, [](float factor) { return factor == 1; })) return nullptr;
  const Shape& shape = node.output_shape();
  const Tiling tiling{
      {{shape[0], 0}}, {sliding.h.output, sliding.w.output}, {sliding.w.output, 1}, {shape[1], 0}};
  return node.weights(node.program().constant(Tensor::of<float>({std::ssize(factors)}, factors)), tiling);
}

// The outputs from `first` on that one instruction can give, and where their inputs start.
std::pair<SlidingAxis, std::int64_t> block_from(SlidingAxis axis, std::int64_t first) {
  const std::int64_t start = first * axis.stride - axis.before;
  axis.output = std::min(axis.output - first, (kMaxPoolInput - axis.kernel) / axis.stride + 1);
  axis.before = std::max<std::int64_t>(-start, 0);
  axis.input = std::min(start + axis.span(), axis.input) - std::max<std::int64_t>(start, 0);
  return {axis, std::max<std::int64_t>(start, 0)};
}

// A map over the limit goes through the device block by block, from host memory to host memory.
DeviceForm pool_in_blocks(const Lowering& node, Function function, const Sliding& sliding) {
  need(std::max(sliding.h.kernel, sliding.w.kernel) <= kMaxPoolInput,
       "its window is over the device's limit");
  const auto run = [=, input = tile_image(node.shape(0)),
                    output = tile_image(node.output_shape())](DeviceCall& call) {
    const bool has_values = call.context().computes_values();
    Tiling from = input;
    Tiling to = output;
    for (std::int64_t row = 0; row < sliding.h.output; row += to.e3.extent) {
      for (std::int64_t column = 0; column < sliding.w.output; column += to.e2.extent) {
        const auto [h, top] = block_from(sliding.h, row);
        const auto [w, left] = block_from(sliding.w, column);
        from.e3.extent = h.input;
        from.e2.extent = w.input;
        to.e3.extent = h.output;
        to.e2.extent = w.output;
        const Sliding block(h, w);
        call.context().release_scratch();
        const float* source =
            has_values ? call.host_in(0).data<float>() + top * from.e3.stride + left * from.e2.stride
                       : nullptr;
        float* target =
            has_values ? call.host_out().data<float>() + row * to.e3.stride + column * to.e2.stride : nullptr;
        const TensorView pooled = call.scratch(to.dims());
        pool(call, function, block, !block.is_valid(), call.tile(source, from), pooled);
        call.context().untile(pooled.data, to, target);
      }
    }
  };
  return {.run = run, .note = "split, since the map is over the device's limit"};
}

DeviceForm lower_pool(Lowering& node) {
  need(!node.uses_output(1), "the device does not give indices");
  const Function function = node.op().is("MaxPool") ? Function::maxpool2d : Function::avgpool2d;
  const ops::Window window =
      ops::resolve_window(node.attributes(), node.shape(0), node.attributes().ints("kernel_shape"));
  const Sliding sliding(window, node.shape(0));
  bool oversize = false;
  for (const SlidingAxis& axis : {sliding.h, sliding.w}) {
    need(axis.before < axis.kernel && axis.span() - axis.kernel < axis.before + axis.input,
         "a window lies wholly in the padding");
    oversize |= std::max(axis.input, axis.span()) > kMaxPoolInput;
  }
  // The device leaves its own padding out of an average.
  const bool averages_padding = function == Function::avgpool2d && !sliding.is_valid();
  const bool pads = sliding.needs_padding() ||
                    (averages_padding && (oversize || node.attributes().flag("count_include_pad")));
  const WeightsHandle correction =
      averages_padding && pads ? average_correction(node, window, sliding) : nullptr;
  if (oversize && !correction) return pool_in_blocks(node, function, sliding);

  const auto run = [=](DeviceCall& call) {
    const TensorView pooled = correction ? call.scratch(call.out().dims) : call.out();
    pool(call, function, sliding, pads, call.in(0), pooled);
    if (correction) call.map(Function::mul, {pooled, call.weights(correction)}, call.out());
  };
  return {.inputs = {tile_image(node.shape(0))},
          .outputs = {tile_image(node.output_shape())},
          .run = run,
          .note = pads ? kPaddedFirst : ""};
}

// One window over everything but the batch and the `channels` axis.
DeviceForm global_pool(const Lowering& node, Function function, int channels) {
  const Shape& shape = node.shape(0);
  need(shape.size() == 3 || shape.size() == 4, "the device pools over one or two axes");
  const Tiling input = channels == 1
                           ? tile_image(shape)
                           : tile_axes(shape, shape.size() == 4 ? 1 : kNoAxis, channels - 1, channels);
  const Sliding sliding({.input = input.e3.extent, .kernel = input.e3.extent},
                        {.input = input.e2.extent, .kernel = input.e2.extent});
  return {.inputs = {input},
          .outputs = {tile_axes({shape[0], shape[channels]}, kNoAxis, kNoAxis, 1)},
          .run = [=](DeviceCall& call) { pool(call, function, sliding, false, call.in(0), call.out()); }};
}

template <Function kFunction>
DeviceForm lower_global_pool(Lowering& node) {
  return global_pool(node, kFunction, 1);
}

DeviceForm reduce_rows(const Lowering& node, isa::ReduceOp reduction) {
  node.need_function(Function::reduce, "REDUCE");
  const Tiling rows = node.rows(0);
  return {.inputs = {rows}, .outputs = {with_row_length(rows, 1)}, .run = [=](DeviceCall& call) {
            call.submit({Function::reduce, {call.in(0)}, {call.out()}, {.reduce_op = reduction}});
          }};
}

DeviceForm lower_reduction(Lowering& node) {
  const Ints axes = passes::reduced_axes(node.program(), node.op());
  const int last = static_cast<int>(node.shape(0).size()) - 1;
  const bool mean = node.op().is("ReduceMean");
  const bool minimum = node.op().is("ReduceMin");
  if (!mean && axes == Ints{last})
    return reduce_rows(node, minimum ? isa::ReduceOp::min : isa::ReduceOp::max);
  const bool channels_first = last == 3 && axes == Ints{2, 3};
  const bool channels_last = (last == 3 && axes == Ints{1, 2}) || (last == 2 && axes == Ints{1});
  need(!minimum && (channels_first || channels_last), "the device has no reduction over these axes");
  return global_pool(node, mean ? Function::avgpool2d : Function::maxpool2d, channels_first ? 1 : last);
}

}  // namespace

void add_pooling_rules(Rules& rules) {
  rules.insert({
      {"MaxPool", {lower_pool}},
      {"AveragePool", {lower_pool}},
      {"GlobalMaxPool", {lower_global_pool<Function::maxpool2d>}},
      {"GlobalAveragePool", {lower_global_pool<Function::avgpool2d>}},
      {"ReduceMean", {lower_reduction}},
      {"ReduceMax", {lower_reduction}},
      {"ReduceMin", {lower_reduction}},
  });
}

}  // namespace nnpa::lowering
