// BatchNormalization, for inference.
#include <cmath>

#include "nnpa/runtime/ops/nn/operands.hpp"

namespace nnpa::ops {
namespace {

template <typename T>
void batch_norm(Index channels, Index plane, double epsilon, const KernelArgs& args) {
  T* scales = reinterpret_cast<T*>(args.scratch);
  T* shifts = scales + channels;
  for (Index c = 0; c < channels; ++c) {
    const double scale = args.in<T>(1)[c] / std::sqrt(args.in<T>(4)[c] + epsilon);
    scales[c] = scale;
    shifts[c] = args.in<T>(2)[c] - args.in<T>(3)[c] * scale;
  }
  const T* x = args.in<T>(0);
  T* y = args.out<T>();
  kernels::parallel_for(args.inputs[0].size() / plane, grain_for(plane), [&](Index begin, Index end) {
    for (Index at = begin * plane, c = begin % channels; at < end * plane; at += plane) {
      constexpr Index kWorthACall = 16;
      if (std::is_same_v<T, float> && plane >= kWorthACall) {
        kernels::affine(args.in<float>(0) + at, scales[c], shifts[c], {}, args.out<float>() + at, plane);
      } else {
        for (Index i = at; i < at + plane; ++i) y[i] = x[i] * scales[c] + shifts[c];
      }
      if (++c == channels) c = 0;
    }
  });
}

/// From opset 15 the statistics may have a type of their own.
ValueIds expand_batch_norm(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  if (node.attributes().flag("training_mode") || node.wants(1) || node.wants(2))
    unsupported("training mode is not supported");
  ValueIds alike;
  for (const ValueId input : inputs) alike.push_back(builder.cast(input, node.dtype(0)));
  if (alike == inputs) return {};
  return {builder.op("BatchNormalization", alike, node.attributes())};
}

Prepared prepare_batch_norm(const NodeView& node) {
  const DType dtype = shared_float_dtype(node, {1, 2, 3, 4});
  const Shape& shape = node.shape(0);
  const std::int64_t rank = std::ssize(shape);
  require(rank > 0, "the input may not be a scalar");
  // Without `spatial`, which opset 9 dropped, every element of a sample has statistics of its own.
  const std::int64_t plane_axis =
      node.attributes().flag("spatial", true) ? std::min<std::int64_t>(2, rank) : rank;
  const Index channels = axes_size(shape, 1, plane_axis), plane = axes_size(shape, plane_axis, rank);
  for (std::size_t input = 1; input <= 4; ++input) {
    require(node.type(input).size() == channels, "input ", input, " has the shape ", node.shape(input),
            ", but the data has ", channels, " channels");
  }
  const auto make = [&]<typename T>(T) {
    return [=, epsilon = node.attributes().real("epsilon", 1e-5F)](const KernelArgs& args) {
      batch_norm<T>(channels, plane, epsilon, args);
    };
  };
  return {{node.type(0)},
          float_kernel(dtype, make),
          {{HostKernel::arithmetic, node.type(0).size()}, {HostKernel::sqrt, channels}},
          2 * channels * element_size(dtype)};
}

}  // namespace

void register_batch_norm(Registry& registry) {
  registry.add({.name = "BatchNormalization",
                .min_inputs = 5,
                .max_inputs = 5,
                .prepare = prepare_batch_norm,
                .expand = expand_batch_norm,
                .note = "Inference only",
                .traits = {.numerics = {Reach::element}},
                .known_attributes = {"momentum"}});
}

}  // namespace nnpa::ops
