// Pad and CenterCropPad.
#include "nnpa/runtime/ops/elementwise/cast.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"
#include "nnpa/runtime/ops/support/movement.hpp"

namespace nnpa::ops {
namespace {

enum class PadMode : std::uint8_t { constant, reflect, edge, wrap };

// Negative pads crop first, and what is kept is then padded.
struct PaddedAxis {
  Index first = 0, kept = 0, before = 0, output = 0, stride = 0;

  // The input position that an output position shows, or -1 for the constant.
  Index source(Index position, PadMode mode) const {
    const Index at = position - before;
    if (at >= 0 && at < kept) return first + at;
    if (mode == PadMode::constant) return -1;
    if (mode == PadMode::edge || kept == 1) return first + std::clamp<Index>(at, 0, kept - 1);
    const Index period = mode == PadMode::wrap ? kept : 2 * (kept - 1);
    const Index phase = (at % period + period) % period;
    return first + (phase < kept ? phase : period - phase);
  }
};

PaddedAxis padded_axis(Index length, Index before, Index after, PadMode mode) {
  const Index output = add_sizes(add_sizes(length, before), after);
  require(output >= 0, "pads of ", before, " and ", after, " remove more than a length of ", length);
  const Index first = -std::clamp<Index>(before, -length, 0);
  const Index kept = std::max<Index>(length - first + std::clamp<Index>(after, -length, 0), 0);
  require(kept > 0 || output == 0 || mode == PadMode::constant, "only a constant can pad an empty axis");
  return {.first = first, .kept = kept, .before = std::clamp<Index>(before, 0, output), .output = output};
}

// Fills the output a row at a time. A row runs along the last axis that changes; the axes after it make a
// block.
struct PadKernel {
  PadMode mode;
  std::vector<PaddedAxis> axes;
  Index size, block;
  /// The constant, where it is an attribute.
  Tensor constant;

  void operator()(const KernelArgs& args) const {
    const std::byte* value = args.has(2) ? args.in<std::byte>(2) : constant.bytes();
    const Index width = axes.back().output * block;
    kernels::parallel_for(args.outputs[0].size() / width, grain_for(width), [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        std::byte* target = args.out<std::byte>() + row * width * size;
        const Index offset = row_offset(row);
        if (offset < 0) {
          repeat_element(target, value, size, width);
        } else {
          pad_row(args.in<std::byte>(0) + offset * size, value, target);
        }
      }
    });
  }

  Index row_offset(Index row) const {
    Index offset = 0;
    for (std::size_t i = axes.size() - 1; i-- > 0; row /= axes[i].output) {
      const Index source = axes[i].source(row % axes[i].output, mode);
      if (source < 0) return -1;
      offset += source * axes[i].stride;
    }
    return offset;
  }

  void pad_row(const std::byte* source, const std::byte* value, std::byte* target) const {
    const PaddedAxis& axis = axes.back();
    const Index bytes = block * size;
    const auto pad = [&](Index begin, Index end) {
      if (mode == PadMode::constant)
        return repeat_element(target + begin * bytes, value, size, (end - begin) * block);
      for (Index i = begin; i < end; ++i)
        move_bytes(target + i * bytes, source + axis.source(i, mode) * bytes, bytes);
    };
    pad(0, axis.before);
    move_bytes(target + axis.before * bytes, source + axis.first * bytes, axis.kept * bytes);
    pad(axis.before + axis.kept, axis.output);
  }
};

Ints axes_or_all(const Ints& axes, std::int64_t rank) {
  return axes.empty() ? all_axes(rank) : distinct_axes(axes, rank);
}

Prepared prepare_pad(const NodeView& node) {
  const TensorType& input = node.type(0);
  const auto mode =
      static_cast<PadMode>(attribute_choice(node, "mode", {"constant", "reflect", "edge", "wrap"}));
  const Ints pads = node.ints("pads", 1), padded = axes_or_all(node.ints("axes", 3), input.rank());
  require(pads.size() == 2 * padded.size(), "the pads ", pads, " do not fit ", padded.size(), " axes");
  if (node.has(2)) check_same_type(node, 0, 2);
  check_single(node, 2);

  std::vector<PaddedAxis> axes;
  for (const Index length : input.shape) axes.push_back({.kept = length, .output = length});
  std::int64_t changed = 0;
  for (std::size_t i = 0; i < padded.size(); ++i) {
    const Index before = pads[i], after = pads[i + padded.size()];
    axes[padded[i]] = padded_axis(input.shape[padded[i]], before, after, mode);
    if (before != 0 || after != 0) changed = std::max(changed, padded[i] + 1);
  }
  if (changed == 0) return as_view(node, input.shape);

  TensorType output{input.dtype};
  const Shape strides = dense_strides(input.shape);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    axes[i].stride = strides[i];
    output.shape.push_back(axes[i].output);
  }
  axes.resize(changed);
  Tensor constant = Tensor::zeros({input.dtype, {}});
  if (node.attributes().has("value"))
    cast_elements(Tensor::scalar(node.attributes().real("value")), 0, 1, input.dtype, constant.bytes());
  const Index block = strides[changed - 1];
  return {.outputs = {output},
          .kernel = PadKernel{mode, axes, static_cast<Index>(element_size(input.dtype)), block, constant},
          .cost = {movement_cost(input.dtype, output.size(), axes.back().kept * block)}};
}

ValueIds expand_center_crop_pad(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const Ints axes = axes_or_all(node.attributes().ints("axes"), node.type(0).rank());
  const Shape wanted = node.value(1).to_ints();
  require(wanted.size() == axes.size(), "the shape ", wanted, " does not fit ", axes.size(), " axes");
  element_count(wanted);  // Refuses negative and huge sizes.
  Ints pads(2 * axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Index growth = wanted[i] - node.shape(0)[axes[i]];
    pads[i] = growth / 2;
    pads[i + axes.size()] = growth - pads[i];
  }
  return {builder.op("Pad", {inputs[0], builder.ints(pads), kAbsent, builder.ints(axes)})};
}

}  // namespace

void register_pad(Registry& registry) {
  registry.add(
      {.name = "Pad",
       .max_inputs = 4,
       .value_inputs = {1, 3},
       .prepare = prepare_pad,
       .traits = {.flow = Flow::combines, .masks = MaskFlow::introduces, .numerics = {Reach::element}},
       .known_attributes = {"value"}});
  registry.add({.name = "CenterCropPad",
                .min_inputs = 2,
                .max_inputs = 2,
                .value_inputs = {1},
                .expand = expand_center_crop_pad});
}

}  // namespace nnpa::ops
