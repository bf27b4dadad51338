// ConvTranspose and Col2Im, which add patches up into an image.
#include "nnpa/runtime/ops/nn/conv_transpose.hpp"

#include <array>

#include "nnpa/runtime/ops/nn/patches.hpp"
#include "nnpa/runtime/ops/nn/product.hpp"

namespace nnpa::ops {
namespace {

Prepared prepare_conv_transpose(const NodeView& node) {
  const DType dtype = shared_float_dtype(node, {1, 2});
  const Shape &x = node.shape(0), &weights = node.shape(1);
  // The patches are those of the convolution that this node is the transpose of, whose input is its output.
  Window window = transposed_window(node.attributes(), x, weights);
  const Shape plane = std::exchange(window.output, spatial_axes(x));
  const Patches patches(window, plane);
  const Index groups = node.attributes().integer("group", 1), filters = weights[1];
  require(groups > 0 && weights[0] == x[1] && x[1] % groups == 0, "the weights ", weights, " in ", groups,
          " groups do not suit the input ", x);
  const Index out_channels = element_count(std::array{groups, filters});
  require_shape(node, 2, "the bias", {out_channels});
  const Index depth = x[1] / groups, rows = filters * patches.taps(), positions = patches.positions();
  const Index patch_elements = element_count(std::array{rows, positions});
  const Index parts = element_count(std::array{x[0], groups});

  Prepared prepared{.outputs = {{dtype, image_shape(x[0], out_channels, plane)}},
                    .cost = product_cost(dtype, element_count(std::array{node.type(0).size(), rows})),
                    .scratch_bytes = patch_elements * element_size(dtype)};
  prepared.cost.push_back({HostKernel::gather, element_count(std::array{parts, patch_elements})});
  prepared.kernel = float_kernel(dtype, [&]<typename T>(T) {
    return [=](const KernelArgs& args) {
      T* columns = reinterpret_cast<T*>(args.scratch);
      const Index size = patches.plane_size();
      for (Index part = 0; part < parts; ++part) {
        const Index group = part % groups;
        T* y = args.out<T>() + part * filters * size;
        for (Index filter = 0; filter < filters; ++filter)
          std::fill_n(y + filter * size, size, args.has(2) ? args.in<T>(2)[group * filters + filter] : T{});
        multiply<T>(rows, positions, depth,
                    dense_matrix(args.in<T>(1) + group * depth * rows, rows, depth, true),
                    {args.in<T>(0) + part * depth * positions, positions}, columns);
        patches.fold(columns, filters, y);
      }
    };
  });
  return prepared;
}

Prepared prepare_col2im(const NodeView& node) {
  const DType dtype = shared_float_dtype(node);
  const Shape &x = node.shape(0), plane = node.value(1).to_ints();
  element_count(plane);
  const Patches patches(resolve_window(node.attributes(), image_shape(1, 1, plane), node.value(2).to_ints()),
                        plane);
  require(x.size() == 3 && x[1] % patches.taps() == 0 && x[2] == patches.positions(), "the input ", x,
          " does not hold the blocks of an image of ", plane);
  const Index channels = x[1] / patches.taps();
  const auto make = [&]<typename T>(T) {
    return [patches, planes = x[0] * channels](const KernelArgs& args) {
      std::fill_n(args.out<T>(), args.outputs[0].size(), T{});
      patches.fold(args.in<T>(0), planes, args.out<T>());
    };
  };
  return {{{dtype, image_shape(x[0], channels, plane)}},
          float_kernel(dtype, make),
          {{HostKernel::gather, node.type(0).size()}}};
}

}  // namespace

Window transposed_window(const Attributes& attributes, const Shape& x, const Shape& weights) {
  Window window = window_attributes(attributes, kernel_of(attributes, weights));
  const Shape input = spatial_axes(x);
  Shape& plane = window.output;
  const std::size_t axes = input.size();
  Ints extra = attributes.ints("output_padding"), wanted = attributes.ints("output_shape");
  if (extra.empty()) extra.assign(axes, 0);
  if (wanted.size() == axes + 2) wanted = spatial_axes(wanted);
  require(window.kernel.size() == axes && extra.size() == axes && (wanted.empty() || wanted.size() == axes),
          "the weights, output_padding or output_shape do not suit the input ", x);
  element_count(extra);
  element_count(wanted);
  const std::string auto_pad = attributes.string("auto_pad", "NOTSET");

  for (std::size_t axis = 0; axis < axes; ++axis) {
    const Index stretched = element_count(std::array{input[axis], window.strides[axis]});
    const Index whole = stretched - window.strides[axis] + window.extent(axis) + extra[axis];
    if (wanted.empty() && !auto_pad.starts_with("SAME")) {
      plane.push_back(whole - window.pads_begin[axis] - window.pads_end[axis]);
      continue;
    }
    plane.push_back(wanted.empty() ? stretched : wanted[axis]);
    const Index total = std::max<Index>(0, whole - plane.back());
    window.pads_begin[axis] = auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2;
  }
  return window;
}

void register_conv_transpose(Registry& registry) {
  registry.add({.name = "ConvTranspose",
                .min_inputs = 2,
                .max_inputs = 3,
                .prepare = prepare_conv_transpose,
                .traits = {.makes_feature_map = true}});
  registry.add({.name = "Col2Im",
                .min_inputs = 3,
                .max_inputs = 3,
                .value_inputs = {1, 2},
                .prepare = prepare_col2im,
                .note = "Floating-point types"});
}

}  // namespace nnpa::ops
