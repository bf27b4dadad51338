// DeformConv. The host samples the shifted patches, and a matmul, which the device can take, does the rest.
#include <array>

#include "nnpa/runtime/ops/composite/expression.hpp"
#include "nnpa/runtime/ops/nn/patches.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"

namespace nnpa::ops {
namespace {

constexpr std::size_t kMostAxes = 3;

/// The neighbours of a point that lie within a plane, and their shares in a linear interpolation.
struct Neighbours {
  struct Neighbour {
    Index offset;
    double share;
  };
  std::array<Neighbour, 1 << kMostAxes> list{{{0, 1}}};
  int count = 1;

  /// Takes in the next axis, which is `size` long.
  void extend(double position, Index size) {
    const Neighbours before = *this;
    const double floor = std::floor(position);
    count = 0;
    for (const double at : {floor, floor + 1}) {
      if (!(at >= 0 && at < static_cast<double>(size))) continue;
      for (const auto& [offset, share] : std::span(before.list).first(before.count))
        list[count++] = {offset * size + static_cast<Index>(at), share * (1 - std::abs(position - at))};
    }
  }
};

struct PatchSampler {
  Window window;
  Shape plane;
  Index channels, offset_groups, taps, positions;

  /// Fills the patch of one position of one image: for each channel, each tap.
  template <typename T>
  void sample(const KernelArgs& args, Index image, Index position, T* patch) const {
    const Index axes = std::ssize(plane), plane_size = element_count(plane), width = channels / offset_groups;
    for (Index part = 0; part < offset_groups * taps; ++part) {
      const Index tap = part % taps, slot = image * offset_groups * taps + part;
      Neighbours near;
      for (Index axis = 0, tap_step = taps, position_step = positions; axis < axes; ++axis) {
        tap_step /= window.kernel[axis];
        position_step /= window.output[axis];
        const Index regular = position / position_step % window.output[axis] * window.strides[axis] +
                              tap / tap_step % window.kernel[axis] * window.dilations[axis] -
                              window.pads_begin[axis];
        near.extend(static_cast<double>(regular) + args.in<T>(1)[(slot * axes + axis) * positions + position],
                    plane[axis]);
      }
      const double gain = args.has(2) ? args.in<T>(2)[slot * positions + position] : 1;
      for (Index channel = part / taps * width; channel < (part / taps + 1) * width; ++channel) {
        const T* x = args.in<T>(0) + (image * channels + channel) * plane_size;
        double sum = 0;
        for (const auto& [offset, share] : std::span(near.list).first(near.count)) sum += share * x[offset];
        patch[channel * taps + tap] = static_cast<T>(gain * sum);
      }
    }
  }
};

/// nnpa::DeformedPatches takes the image, the offsets and the mask, and gives (batch, positions, channels x
/// taps).
Prepared prepare_patches(const NodeView& node) {
  const DType dtype = shared_float_dtype(node, {1, 2});
  const Shape& x = node.shape(0);
  const Window window = resolve_window(node.attributes(), x, node.attributes().ints("kernel_shape"));
  if (window.kernel.size() > kMostAxes)
    unsupported("more than ", kMostAxes, " spatial axes are not supported");
  const PatchSampler sampler{window,
                             spatial_axes(x),
                             x[1],
                             node.attributes().integer("offset_group", 1),
                             element_count(window.kernel),
                             element_count(window.output)};
  require(sampler.offset_groups > 0 && x[1] % sampler.offset_groups == 0, "offset_group is ",
          sampler.offset_groups, ", for ", x[1], " channels");
  const Index parts = multiply_sizes(sampler.offset_groups, sampler.taps),
              length = multiply_sizes(x[1], sampler.taps);
  require_shape(node, 1, "the offset",
                image_shape(x[0], multiply_sizes(parts, std::ssize(window.kernel)), window.output));
  require_shape(node, 2, "the mask", image_shape(x[0], parts, window.output));

  const TensorType output{dtype, {x[0], sampler.positions, length}};
  const auto make = [&]<typename T>(T) {
    return [sampler, length](const KernelArgs& args) {
      kernels::parallel_for(args.outputs[0].size() / length, grain_for(length), [&](Index begin, Index end) {
        for (Index row = begin; row < end; ++row)
          sampler.sample(args, row / sampler.positions, row % sampler.positions,
                         args.out<T>() + row * length);
      });
    };
  };
  return {{output}, float_kernel(dtype, make), {{HostKernel::gather, output.size() << window.kernel.size()}}};
}

ValueIds expand_deform_conv(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  constexpr std::size_t kOffset = 2, kBias = 3, kMask = 4;
  shared_float_dtype(node, {1, kOffset, kBias, kMask});
  const ConvShape shape(node.attributes(), node.shape(0), node.shape(1));
  require_shape(node, kBias, "the bias", {shape.out_channels});
  Attributes attributes = node.attributes();
  attributes.set("kernel_shape", shape.patches.window().kernel);
  ValueId patches =
      builder.op("nnpa::DeformedPatches", {inputs[0], inputs[kOffset], inputs[kMask]}, attributes);

  patches =
      builder.reshape(patches, {shape.batch, shape.patches.positions(), shape.groups, shape.filter_size});
  const ValueId filters =
      builder.reshape(inputs[1], {shape.groups, shape.out_channels / shape.groups, shape.filter_size});
  ValueId y = builder.op("nnpa::FusedMatMul", {builder.transpose(patches, {0, 2, 1, 3}), filters},
                         {{"transpose_b", std::int64_t{1}}});
  y = builder.reshape(builder.transpose(y, {0, 1, 3, 2}), shape.output);
  if (!node.has(kBias)) return {y};
  Shape along_channels(shape.output.size() - 1, 1);
  along_channels[0] = shape.out_channels;
  return {builder.op("Add", {y, builder.reshape(inputs[kBias], along_channels)})};
}

}  // namespace

void register_deform_conv(Registry& registry) {
  registry.add({.name = "DeformConv",
                .min_inputs = 3,
                .max_inputs = 5,
                .expand = expand_deform_conv,
                .note = "Up to three spatial axes",
                .traits = {.makes_feature_map = true}});
  registry.add(
      {.name = "nnpa::DeformedPatches", .min_inputs = 2, .max_inputs = 3, .prepare = prepare_patches});
}

}  // namespace nnpa::ops
