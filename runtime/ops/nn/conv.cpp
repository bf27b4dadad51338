// Conv.
#include "nnpa/runtime/ops/nn/conv.hpp"

#include "nnpa/runtime/ops/nn/product.hpp"

namespace nnpa::ops {
namespace {

Kernel planar_conv(const NodeView& node, const ConvShape& shape, kernels::Convolution fixed) {
  fixed.clamp = fused_clamp(node.attributes());
  Weights<kernels::PackedFilters> packed;
  if (node.is_constant(1)) {
    packed = node.weights<kernels::PackedFilters>(
        1, text("packed filters ", shape.groups), [fixed, size = shape.filter_size](const Tensor& weights) {
          return kernels::PackedFilters(weights.data<float>(), fixed.out_channels, size, fixed.groups);
        });
  }
  return [fixed, packed](const KernelArgs& args) {
    kernels::Convolution problem = fixed;
    problem.input = args.in<float>(0);
    problem.weights = packed ? nullptr : args.in<float>(1);
    problem.packed_weights = packed ? &packed->get() : nullptr;
    problem.bias = args.in<float>(2);
    problem.output = args.out<float>();
    kernels::convolve(problem);
  };
}

template <typename T>
void conv_by_patches(const ConvShape& shape, kernels::Clamp clamp, const KernelArgs& args) {
  const Index planes = shape.channels / shape.groups, filters = shape.out_channels / shape.groups;
  const Index positions = shape.patches.positions(), depth = shape.filter_size;
  T* patches = reinterpret_cast<T*>(args.scratch);
  const T* bias = args.in<T>(2);
  for (Index part = 0; part < shape.batch * shape.groups; ++part) {
    const Index first_filter = part % shape.groups * filters;
    T* y = args.out<T>() + part * filters * positions;
    shape.patches.unfold(args.in<T>(0) + part * planes * shape.patches.plane_size(), planes, T{}, patches);
    multiply<T>(filters, positions, depth, {args.in<T>(1) + first_filter * depth, depth},
                {patches, positions}, y);
    for (Index filter = 0; filter < filters; ++filter) {
      const T shift = bias != nullptr ? bias[first_filter + filter] : 0;
      for (Index i = 0; i < positions; ++i, ++y) *y = clamped(*y + shift, clamp);
    }
  }
}

Prepared prepare_conv(const NodeView& node) {
  const DType dtype = shared_float_dtype(node, {1, 2});
  const ConvShape shape(node.attributes(), node.shape(0), node.shape(1));
  require_shape(node, 2, "the bias", {shape.out_channels});

  Prepared prepared{.outputs = {{dtype, shape.output}}, .cost = product_cost(dtype, shape.multiply_adds())};
  if (const auto planar = planar_convolution(shape, node.shape(0)); planar && dtype == DType::float32) {
    prepared.kernel = planar_conv(node, shape, *planar);
    return prepared;
  }
  prepared.scratch_bytes = shape.patch_elements() * element_size(dtype);
  prepared.kernel = float_kernel(dtype, [&]<typename T>(T) {
    return [shape, clamp = fused_clamp(node.attributes())](const KernelArgs& args) {
      conv_by_patches<T>(shape, clamp, args);
    };
  });
  return prepared;
}

}  // namespace

std::optional<std::array<kernels::ConvAxis, 2>> planar_axes(const Window& window, const Shape& plane) {
  if (plane.size() > 2) return {};
  const auto axis = [&](std::size_t i) {
    return kernels::ConvAxis{plane[i],          window.output[i],    window.kernel[i],
                             window.strides[i], window.dilations[i], window.pads_begin[i]};
  };
  return std::array{plane.size() == 2 ? axis(0) : kernels::ConvAxis{}, axis(plane.size() - 1)};
}

std::optional<kernels::Convolution> planar_convolution(const ConvShape& shape, const Shape& input) {
  const auto axes = planar_axes(shape.patches.window(), spatial_axes(input));
  if (!axes || element_count(input) == 0) return {};
  return kernels::Convolution{.batch = shape.batch,
                              .channels = shape.channels,
                              .out_channels = shape.out_channels,
                              .groups = shape.groups,
                              .height = (*axes)[0],
                              .width = (*axes)[1]};
}

void register_conv(Registry& registry) {
  registry.add({.name = "Conv",
                .min_inputs = 2,
                .max_inputs = 3,
                .prepare = prepare_conv,
                .traits = {.makes_feature_map = true}});
}

}  // namespace nnpa::ops
