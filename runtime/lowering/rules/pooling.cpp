// Pooling, and the reductions that are pooling by another name.
#include "nnpa/runtime/lowering/parts.hpp"
#include "nnpa/runtime/lowering/rules/long_rows.hpp"
#include "nnpa/runtime/lowering/rules/sliding.hpp"
#include "nnpa/runtime/passes/patterns.hpp"

namespace nnpa::lowering {
namespace {

using isa::Function;
using isa::TensorView;

// The tallest and widest input of a pool.
constexpr std::int64_t kMaxPoolInput = 1024;

bool is_oversize(isa::Dims image) { return std::max(image.e3, image.e2) > kMaxPoolInput; }

// Issues a pool, in slices of the channels if those are over a limit.
void pool(const DeviceCall& call, Function function, const TensorView& input, const TensorView& output,
          isa::Parameters parameters, std::uint32_t window_h, std::uint32_t window_w) {
  parameters.window_h = window_h;
  parameters.window_w = window_w;
  const isa::Instruction whole{function, {input}, {output}, parameters};
  if (entry_fits(call.device(), input)) return call.submit(whole);
  call.submit_boxes(whole, input.dims, {1, input.dims.e3, input.dims.e2, most_columns(call.device(), input)});
}

void pool_whole(const DeviceCall& call, Function function, const TensorView& input,
                const TensorView& output) {
  pool(call, function, input, output, {}, input.dims.e3, input.dims.e2);
}

// One window over a map that is over the limit. The device pools each block, and the host combines their
// results in fp32, since a 16-bit running sum would stop growing.
void pool_whole_in_blocks(const DeviceCall& call, Function function, const TensorView& input,
                          const TensorView& output) {
  DeviceContext& context = call.context();
  const isa::Dims dims = input.dims;
  isa::Dims step{1, even_step(dims.e3, kMaxPoolInput), even_step(dims.e2, kMaxPoolInput, isa::kSticksPerPage),
                 dims.e1};
  step.e4 = std::max<std::uint64_t>(staging_bytes(call.device()) / TensorView{.dims = step}.bytes(), 1);
  const std::uint64_t most = std::uint64_t{std::min(step.e4, dims.e4)} * dims.e1;
  auto* results = reinterpret_cast<float*>(context.scratch(most * sizeof(float)));
  auto* totals = reinterpret_cast<float*>(context.scratch(most * sizeof(float)));
  for_each_box(dims, step, [&](const Box& box) {
    const Tiling tiling = tile_axes({box.size.e4, dims.e1}, kNoAxis, kNoAxis, 1);
    const std::uint64_t count = tiling.dims().elements();
    const Part block(call, input, box);
    const Temporary pooled(call, tiling.dims());
    pool_whole(call, function, block.load(), pooled.view());
    context.untile(pooled.view().data, tiling, results);
    context.run_on_host(traces::HostActivity::compute, "combine blocks",
                        {sim::HostKernel::arithmetic, count, 3 * count * sizeof(float)});
    const bool is_first = box.e3 == 0 && box.e2 == 0;
    const auto share = static_cast<float>(1.0 * box.size.e3 * box.size.e2 / dims.e3 / dims.e2);
    for (std::uint64_t i = 0; context.computes_values() && i < count; ++i) {
      if (function == Function::avgpool2d) {
        totals[i] = (is_first ? 0 : totals[i]) + share * results[i];
      } else if (is_first || results[i] > totals[i]) {
        totals[i] = results[i];
      }
    }
    if (box.e3 + box.size.e3 == dims.e3 && box.e2 + box.size.e2 == dims.e2)
      context.tile(totals, tiling, stack_slice(output, box.e4, box.size.e4).data);
  });
}

// One window over everything but the batch and the `channels` axis.
DeviceForm global_pool(const Lowering& node, Function function, int channels) {
  const Shape& shape = node.shape(0);
  need(shape.size() == 3 || shape.size() == 4, "the device pools over one or two axes");
  const Tiling input = channels == 1
                           ? tile_image(shape)
                           : tile_axes(shape, shape.size() == 4 ? 1 : kNoAxis, channels - 1, channels);
  const bool oversize = is_oversize(input.dims());
  return {.inputs = {input},
          .outputs = {tile_axes({shape[0], shape[channels]}, kNoAxis, kNoAxis, 1)},
          .run =
              [=](DeviceCall& call) {
                (oversize ? pool_whole_in_blocks : pool_whole)(call, function, call.in(0), call.out());
              },
          .note = oversize ? kInBlocks : ""};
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

DeviceForm lower_pool(Lowering& node) {
  need(!node.uses_output(1), "the device does not give indices");
  const Function function = node.op().is("MaxPool") ? Function::maxpool2d : Function::avgpool2d;
  const ops::Window window =
      ops::resolve_window(node.attributes(), node.shape(0), node.attributes().ints("kernel_shape"));
  const Sliding sliding(window, node.shape(0));
  if (sliding.is_valid() && sliding.h.kernel == sliding.h.input && sliding.w.kernel == sliding.w.input)
    return global_pool(node, function, 1);
  for (const SlidingAxis& axis : {sliding.h, sliding.w}) {
    need(axis.before < axis.kernel && axis.span() - axis.kernel < axis.before + axis.input,
         "a window lies wholly in the padding");
  }
  // The device leaves its own padding out of an average.
  const bool averages_padding = function == Function::avgpool2d && !sliding.is_valid();
  const bool pads =
      sliding.needs_padding() || (averages_padding && node.attributes().flag("count_include_pad"));
  const bool oversize = is_oversize(sliding.image(pads, 1));
  const WeightsHandle correction =
      averages_padding && (pads || oversize) ? average_correction(node, window, sliding) : nullptr;

  const auto run = [=](DeviceCall& call) {
    const TensorView pooled = correction ? call.scratch(call.out().dims) : call.out();
    const float fill =
        function == Function::maxpool2d ? -isa::largest_finite(call.context().cell_format()) : 0;
    const auto apply = [&](const TensorView& input, const TensorView& output,
                           const isa::Parameters& strides) {
      pool(call, function, input, output, strides, sliding.h.kernel, sliding.w.kernel);
    };
    if (oversize) {
      sliding.in_blocks(call, call.in(0), pooled, fill, kMaxPoolInput, kMaxPoolInput, apply);
    } else {
      apply(pads ? sliding.padded(call, call.in(0), fill) : call.in(0), pooled, sliding.parameters(pads));
    }
    if (correction) call.map(Function::mul, {pooled, call.weights(correction)}, call.out());
  };
  return {.inputs = {tile_image(node.shape(0))},
          .outputs = {tile_image(node.output_shape())},
          .run = run,
          .note = oversize ? kInBlocks : (pads ? kPaddedFirst : "")};
}

template <Function kFunction>
DeviceForm lower_global_pool(Lowering& node) {
  return global_pool(node, kFunction, 1);
}

DeviceForm row_extremes(const Lowering& node, isa::ReduceOp reduction) {
  node.need_function(Function::reduce, "REDUCE");
  const Tiling rows = node.rows(0);
  return {.inputs = {rows}, .outputs = {with_row_length(rows, 1)}, .run = [=](DeviceCall& call) {
            reduce_rows(call, call.in(0), call.out(), reduction);
          }};
}

DeviceForm lower_reduction(Lowering& node) {
  const Ints axes = passes::reduced_axes(node.program(), node.op());
  const int last = static_cast<int>(node.shape(0).size()) - 1;
  const bool mean = node.op().is("ReduceMean");
  const bool minimum = node.op().is("ReduceMin");
  if (!mean && axes == Ints{last})
    return row_extremes(node, minimum ? isa::ReduceOp::min : isa::ReduceOp::max);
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
