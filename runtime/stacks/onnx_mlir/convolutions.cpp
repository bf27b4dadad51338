#include "nnpa/runtime/stacks/onnx_mlir/convolutions.hpp"

#include "nnpa/runtime/ops/nn/window.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/legality.hpp"

namespace nnpa::stacks::onnx_mlir {
namespace {

bool is_float_conv(const Program& program, const Op& op) {
  return op.is("Conv") && program.dtype(op.outputs[0]) == DType::float32 &&
         program.type(op.input(0)).size() > 0 && program.type(op.outputs[0]).size() > 0;
}

bool is_unfit_conv(const Program& program, const Op& op, const Target& target) {
  return is_float_conv(program, op) && !users_objection(op, target) &&
         window_objection(program, op, target.version);
}

ops::Window window_of(const Program& program, const Op& conv) {
  return ops::resolve_window(conv.attributes(), program.shape(conv.input(0)),
                             ops::spatial_axes(program.shape(conv.input(1))));
}

bool all_are(const Ints& values, std::int64_t wanted) {
  return std::ranges::count(values, wanted) == std::ssize(values);
}

bool has_pads(const ops::Window& window) {
  return !all_are(window.pads_begin, 0) || !all_are(window.pads_end, 0);
}

ValueId padded(Program& program, ValueId image, const ops::Window& window) {
  if (!has_pads(window)) return image;
  const Ints pads{0, 0, window.pads_begin[0], window.pads_begin[1],
                  0, 0, window.pads_end[0],   window.pads_end[1]};
  return program.op("Pad", {image, program.ints(pads)});
}

// Offsets in a plane whose rows are `width` long, of a grid with these counts and steps.
ValueId grid_offsets(Program& program, const Ints& counts, const Ints& steps, std::int64_t width) {
  const auto along = [&](std::int64_t count, std::int64_t step) {
    const auto number = [&](std::int64_t value) { return program.constant(Tensor::scalar(value)); };
    return program.op("Range", {number(0), number(count * step), number(step)});
  };
  const ValueId rows = program.reshape(along(counts[0], steps[0] * width), {counts[0], 1});
  return program.reshape(program.op("Add", {rows, along(counts[1], steps[1])}), {counts[0] * counts[1]});
}

// (batch, channels, taps, positions).
ValueId unfolded(Program& program, ValueId image, const ops::Window& window) {
  image = padded(program, image, window);
  const Shape shape = program.shape(image);
  const ValueId taps = grid_offsets(program, window.kernel, window.dilations, shape[3]);
  const ValueId corners = grid_offsets(program, window.output, window.strides, shape[3]);
  const ValueId offsets =
      program.op("Add", {program.reshape(taps, {element_count(window.kernel), 1}), corners});
  return program.op("Gather", {program.reshape(image, {shape[0], shape[1], shape[2] * shape[3]}), offsets},
                    {{"axis", std::int64_t{2}}, {std::string(kUnfoldsImage), std::int64_t{1}}});
}

}  // namespace

ValueIds pad_explicitly(Program& program, const Op& op, const Target& target) {
  if (!is_unfit_conv(program, op, target) || program.shape(op.input(0)).size() != 4) return {};
  const passes::SymbolicShape& dims = program.symbols()->shape(op.input(0));
  const ops::Window window = window_of(program, op);
  if (!(dims[2] * dims[3]).is_static() || !has_pads(window)) return {};
  Attributes attributes = op.attributes();
  attributes.erase("pads");
  attributes.erase("auto_pad");
  const ValueId result =
      program.op("Conv", {padded(program, op.input(0), window), op.input(1), op.input(2)}, attributes);
  program[result].producer->remark = "a Pad on the CPU writes out its padding first";
  return {result};
}

ValueIds multiply_patches(Program& program, const Op& op, const Target& target) {
  const bool has_im2col = target.version.turns_conv_into_matmul;
  const bool for_cpu = target.placement == Placement::host && op.origin.pin.on_device != true;
  const bool applies =
      for_cpu ? is_float_conv(program, op) : has_im2col && is_unfit_conv(program, op, target);
  if (!applies || op.attributes().integer("group", 1) != 1) return {};
  const Shape input = program.shape(op.input(0)), weights = program.shape(op.input(1));
  const ops::Window window = window_of(program, op);
  const bool is_pointwise = all_are(window.kernel, 1) && all_are(window.strides, 1) && !has_pads(window);
  const bool is_one_image = input[0] == 1 && program.symbols()->shape(op.input(0))[0].is_static();
  const bool unfolds = has_im2col && input.size() == 4 && (for_cpu || is_one_image || target.uses_z17());
  if (!is_pointwise && !unfolds) return {};

  const std::int64_t depth = element_count(weights) / weights[0];
  Shape columns{depth, element_count(window.output)};
  if (!is_one_image) columns.insert(columns.begin(), input[0]);
  const ValueId patches =
      program.reshape(is_pointwise ? op.input(0) : unfolded(program, op.input(0), window), columns);
  const ValueId product = program.op("MatMul", {program.reshape(op.input(1), {weights[0], depth}), patches});
  program[product].producer->remark =
      text("the compiler made a MatMul of it",
           for_cpu ? "" : ", because " + window_objection(program, op, target.version)->reason);
  const ValueId image = reshape_like(program, product, op.outputs[0]);
  if (op.input(2) == kAbsent) return {image};
  Shape by_channel(input.size() - 1, 1);
  by_channel[0] = weights[0];
  return {program.op("Add", {image, program.reshape(op.input(2), by_channel)})};
}

}  // namespace nnpa::stacks::onnx_mlir
