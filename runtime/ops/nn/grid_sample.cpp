// GridSample, and the AffineGrid that often feeds it.
#include <array>

#include "nnpa/runtime/ops/composite/expression.hpp"
#include "nnpa/runtime/ops/nn/interpolation.hpp"
#include "nnpa/runtime/ops/nn/window.hpp"

namespace nnpa::ops {
namespace {

/// The elements that a sample draws on along one axis.
struct SampleTaps {
  int count = 0;
  std::array<Index, 4> index;
  std::array<double, 4> weight;
};

struct GridSampler {
  enum class Outside : std::uint8_t { zeros, border, reflection };

  /// 1 for the nearest element, 2 for linear, 4 for cubic.
  int width;
  Outside outside;
  bool align_corners;
  Shape plane;

  double brought_inside(double x, Index size) const {
    if (outside == Outside::zeros) return x;
    const double low = align_corners ? 0 : -0.5, span = align_corners ? size - 1 : size;
    if (outside == Outside::reflection && span > 0) x = low + std::abs(std::remainder(x - low, 2 * span));
    return std::fmin(std::fmax(x, 0), size - 1);
  }

  SampleTaps taps(double coordinate, Index size) const {
    double x = align_corners ? (coordinate + 1) / 2 * (size - 1) : ((coordinate + 1) * size - 1) / 2;
    if (width < 4) x = brought_inside(x, size);
    const double first = width == 1 ? std::nearbyint(x) : std::floor(x) - (width == 4 ? 1 : 0);
    SampleTaps found;
    for (int tap = 0; tap < width; ++tap) {
      const double position = brought_inside(first + tap, size), distance = first + tap - x;
      if (!(position >= 0 && position < size)) continue;
      found.index[found.count] = static_cast<Index>(position);
      found.weight[found.count++] = width == 1   ? 1
                                    : width == 2 ? linear_weight(distance)
                                                 : cubic_weight(distance);
    }
    return found;
  }

  template <typename T>
  double sample(const T* x, const SampleTaps* along, std::size_t axis = 0, Index offset = 0) const {
    double sum = 0;
    for (int tap = 0; tap < along[axis].count; ++tap) {
      const Index at = offset * plane[axis] + along[axis].index[tap];
      sum += along[axis].weight[tap] * (axis + 1 == plane.size() ? x[at] : sample(x, along, axis + 1, at));
    }
    return sum;
  }

  /// Samples `count` points. Most are bilinear and inside the image, and need no loops.
  template <typename T>
  void sample_all(const T* x, const SampleTaps* along, Index count, T* y) const {
    const std::size_t axes = plane.size();
    const Index pitch = plane.back();
    for (Index i = 0; i < count; ++i, along += axes) {
      if (axes != 2 || along[0].count != 2 || along[1].count != 2) {
        y[i] = sample(x, along);
        continue;
      }
      const auto row = [&](int tap) {
        const T* line = x + along[0].index[tap] * pitch;
        return 0 + along[1].weight[0] * line[along[1].index[0]] +
               along[1].weight[1] * line[along[1].index[1]];
      };
      y[i] = 0 + along[0].weight[0] * row(0) + along[0].weight[1] * row(1);
    }
  }
};

GridSampler read_sampler(const NodeView& node) {
  const std::string mode = node.attributes().string("mode", "linear");
  const std::string padding = node.attributes().string("padding_mode", "zeros");
  require(mode == "nearest" || mode.ends_with("linear") || mode.ends_with("cubic"), "unknown mode '", mode,
          "'");
  require(padding == "zeros" || padding == "border" || padding == "reflection", "unknown padding_mode '",
          padding, "'");
  using enum GridSampler::Outside;
  return {mode == "nearest"          ? 1
          : mode.ends_with("linear") ? 2
                                     : 4,
          padding == "zeros"    ? zeros
          : padding == "border" ? border
                                : reflection,
          node.attributes().flag("align_corners"), spatial_axes(node.shape(0))};
}

Prepared prepare_grid_sample(const NodeView& node) {
  const DType dtype = shared_float_dtype(node, {1});
  const GridSampler sampler = read_sampler(node);
  const Shape &x = node.shape(0), &grid = node.shape(1);
  const Index axes = std::ssize(sampler.plane), channels = x[1], plane_size = element_count(sampler.plane);
  require(grid.size() == x.size() && grid[0] == x[0] && grid.back() == axes && x.size() <= kMaxRank,
          "the grid ", grid, " does not suit the input ", x);
  const Shape output = image_shape(x[0], channels, Shape(grid.begin() + 1, grid.end() - 1));
  const Index points = axes_size(output, 2, axes + 2);
  Shape reads(axes, sampler.width);
  reads.push_back(element_count(output));

  const auto make = [&]<typename T>(T) {
    return [=, batch = x[0]](const KernelArgs& args) {
      const T *images = args.in<T>(0), *coordinates = args.in<T>(1);
      T* y = args.out<T>();
      // A block of points goes through one plane after another, each of which then stays in the cache.
      constexpr Index kBlock = 4096;
      const Index blocks = (points + kBlock - 1) / kBlock;
      kernels::parallel_for(batch * blocks, 1, [&](Index begin, Index end) {
        std::vector<SampleTaps> along(std::min(kBlock, points) * axes);
        for (Index block = begin; block < end; ++block) {
          const Index image = block / blocks, first = block % blocks * kBlock,
                      count = std::min(kBlock, points - first);
          for (Index point = 0; point < count; ++point) {
            // A grid lists the innermost coordinate first.
            const T* position = coordinates + (image * points + first + point) * axes;
            for (Index axis = 0; axis < axes; ++axis)
              along[point * axes + axis] = sampler.taps(position[axes - 1 - axis], sampler.plane[axis]);
          }
          for (Index plane = image * channels; plane < (image + 1) * channels; ++plane)
            sampler.sample_all(images + plane * plane_size, along.data(), count, y + plane * points + first);
        }
      });
    };
  };
  return {{{dtype, output}}, float_kernel(dtype, make), {{HostKernel::gather, element_count(reads)}}};
}

ValueIds expand_affine_grid(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const Shape size = node.value(1).to_ints(), plane = spatial_axes(size);
  const Index axes = std::ssize(plane), points = element_count(plane);
  require_shape(node, 0, "theta", {size[0], axes, axes + 1});
  const bool align_corners = node.attributes().flag("align_corners");

  // Homogeneous coordinates from -1 to 1, the innermost axis first.
  Tensor base({DType::float64, {points, axes + 1}});
  auto* next = base.data<double>();
  for (Index point = 0; point < points; ++point) {
    for (Index axis = axes - 1, rest = point; axis >= 0; rest /= plane[axis--]) {
      const double i = rest % plane[axis];
      *next++ =
          align_corners ? 2 * i / std::max<Index>(1, plane[axis] - 1) - 1 : (2 * i + 1) / plane[axis] - 1;
    }
    *next++ = 1;
  }
  Shape output = plane;
  output.insert(output.begin(), size[0]);
  output.push_back(axes);
  const ValueId grid =
      builder.op("nnpa::FusedMatMul", {builder.cast(builder.constant(base), node.dtype(0)), inputs[0]},
                 {{"transpose_b", std::int64_t{1}}});
  return {builder.reshape(grid, output)};
}

}  // namespace

void register_grid_sample(Registry& registry) {
  registry.add({.name = "GridSample",
                .min_inputs = 2,
                .max_inputs = 2,
                .prepare = prepare_grid_sample,
                .note = "Floating-point types",
                .traits = {.numerics = {.exact_inputs = {1}}}});
  registry.add({.name = "AffineGrid",
                .min_inputs = 2,
                .max_inputs = 2,
                .value_inputs = {1},
                .expand = expand_affine_grid});
}

}  // namespace nnpa::ops
