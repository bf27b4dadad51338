// MaxPool, AveragePool, LpPool, their global forms, and MaxUnpool.
#include <array>
#include <cmath>
#include <limits>

#include "nnpa/runtime/ops/nn/conv.hpp"
#include "nnpa/runtime/ops/nn/operands.hpp"
#include "nnpa/runtime/ops/nn/window.hpp"
#include "nnpa/sim/kernels/phased_plane.hpp"
#include "nnpa/sim/kernels/quantize.hpp"

namespace nnpa::ops {
namespace {

/// The taps of one window that fall inside the plane, along one axis. Offsets are in elements.
struct TapSpan {
  Index first = 0, count = 1, step = 0;
  /// The taps that fall inside the plane or its declared padding.
  Index padded = 1;
};

/// One position of the window. A plane of one axis counts as one row.
struct PoolTaps {
  std::array<TapSpan, kMaxRank> spans;
  std::size_t axes;

  /// Threads `state` through `step(state, offset)`, in row-major order.
  template <typename State, typename Step>
  State fold(State state, const Step& step, std::size_t axis = 0, Index offset = 0) const {
    const TapSpan &rows = spans[axis], &columns = spans[axis + 1];
    for (Index i = 0; i < rows.count; ++i) {
      const Index row = offset + rows.first + i * rows.step;
      if (axis + 2 < axes) {
        state = fold(state, step, axis + 1, row);
        continue;
      }
      for (Index j = 0; j < columns.count; ++j) state = step(state, row + columns.first + j * columns.step);
    }
    return state;
  }

  Index count(bool with_padding) const {
    Index product = 1;
    for (std::size_t axis = 0; axis < axes; ++axis)
      product *= with_padding ? spans[axis].padded : spans[axis].count;
    return product;
  }
};

struct PoolShape {
  PoolShape(const NodeView& node, bool global) : plane(spatial_axes(node.shape(0))) {
    require(plane.size() < kMaxRank, "the input has too many axes");
    window = global
                 ? resolve_window({}, node.shape(0), plane)
                 : resolve_window(node.attributes(), node.shape(0), node.attributes().ints("kernel_shape"));
    strides = dense_strides(plane);
    output = image_shape(node.shape(0)[0], node.shape(0)[1], window.output);
    planes = axes_size(output, 0, 2);
    plane_size = element_count(plane);
    positions = element_count(window.output);
    taps = element_count(window.kernel);
    reads = element_count(std::array{element_count(output), std::min(taps, plane_size)});
    if (const auto axes = planar_axes(window, plane); axes && !global && plane_size > 0 && positions > 0 &&
                                                      kernels::PhasedPlane::suits((*axes)[0], (*axes)[1]))
      phased_axes = axes;
  }

  /// Calls `visit(phased, plane)` for every plane. It needs `phased_axes`.
  void for_each_plane(float padding, kernels::FunctionRef<void(kernels::PhasedPlane&, Index)> visit) const {
    const kernels::ConvAxis &height = (*phased_axes)[0], &width = (*phased_axes)[1];
    kernels::parallel_for(planes, kernels::PhasedPlane::grain(height, width), [&](Index begin, Index end) {
      kernels::PhasedPlane phased(height, width, padding);
      for (Index i = begin; i < end; ++i) visit(phased, i);
    });
  }

  TapSpan span(std::size_t axis, Index position) const {
    const Index kernel = window.kernel[axis], dilation = window.dilations[axis];
    const Index start = position * window.strides[axis] - window.pads_begin[axis];
    const Index step = std::min(dilation, plane[axis]) * strides[axis];
    if (start >= 0 && start + window.extent(axis) <= plane[axis])
      return {start * strides[axis], kernel, step, kernel};
    const auto taps_before = [&](Index limit) {
      return std::clamp<Index>((limit - start + dilation - 1) / dilation, 0, kernel);
    };
    const Index skipped = taps_before(0), count = taps_before(plane[axis]) - skipped;
    return {count > 0 ? (start + skipped * dilation) * strides[axis] : 0, count, step,
            taps_before(plane[axis] + window.pads_end[axis])};
  }

  /// Calls `visit(output offset, offset of the input's plane, taps)` for every window.
  template <typename Visit>
  void for_each_window(const Visit& visit) const {
    const std::size_t last = plane.size() - 1;
    const Index width = window.output[last];
    const std::size_t axes = std::max<std::size_t>(2, plane.size());
    const auto visit_rows = [&](Index begin, Index end) {
      PoolTaps at{.axes = axes};
      for (Index row = begin; row < end; ++row) {
        Index rest = row;
        for (std::size_t axis = last; axis-- > 0; rest /= window.output[axis])
          at.spans[axis] = span(axis, rest % window.output[axis]);
        for (Index column = 0; column < width; ++column) {
          at.spans[axes - 1] = span(last, column);
          visit(row * width + column, rest * plane_size, at);
        }
      }
    };
    const Index rows = planes * positions / width;
    kernels::parallel_for(rows, grain_for(reads / rows), visit_rows);
  }

  /// The offset that the element at `offset` would have if the plane were stored column by column.
  Index column_major(Index offset) const {
    Index result = 0;
    for (std::size_t axis = plane.size(); axis-- > 0; offset /= plane[axis])
      result = result * plane[axis] + offset % plane[axis];
    return result;
  }

  Shape plane, strides, output;
  Window window;
  Index planes, plane_size, positions, taps, reads;
  /// Set if the vector kernels can take the windows.
  std::optional<std::array<kernels::ConvAxis, 2>> phased_axes;
};

bool is_global_pool(const NodeView& node) { return node.op().starts_with("Global"); }

/// 8-bit codes go by way of fp32, where the padding's -inf becomes the least code again.
template <typename T>
void max_pool_phased(const PoolShape& shape, const T* x, T* y) {
  shape.for_each_plane(
      -std::numeric_limits<float>::infinity(), [&](kernels::PhasedPlane& phased, Index plane) {
        if constexpr (std::is_same_v<T, float>) {
          phased.load(x + plane * shape.plane_size);
          phased.maxima();
          phased.store(y + plane * shape.positions);
        } else {
          std::vector<float> values(std::max(shape.plane_size, shape.positions));
          kernels::dequantize(x + plane * shape.plane_size, 1, 0, values.data(), shape.plane_size);
          phased.load(values.data());
          phased.maxima();
          phased.store(values.data());
          kernels::quantize(values.data(), 1, 0, y + plane * shape.positions, shape.positions);
        }
      });
}

template <typename T>
void max_pool(const PoolShape& shape, const KernelArgs& args) {
  using Limits = std::numeric_limits<T>;
  const T* x = args.in<T>(0);
  T* y = args.out<T>();
  if constexpr (!std::is_same_v<T, double>) {
    if (shape.phased_axes) return max_pool_phased(shape, x, y);
  }
  shape.for_each_window([&](Index output, Index plane, const PoolTaps& taps) {
    if constexpr (std::is_same_v<T, float>) {
      // The range does not tell which zero came first.
      if (taps.count(false) == shape.plane_size && shape.positions == 1) {
        y[output] = kernels::value_range(x + plane, shape.plane_size).max;
        if (y[output] != 0) return;
      }
    }
    const T least = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    y[output] =
        taps.fold(least, [from = x + plane](T best, Index at) { return from[at] > best ? from[at] : best; });
  });
}

template <typename T>
void find_maxima(const PoolShape& shape, bool column_major, const KernelArgs& args) {
  const T* x = args.in<T>(0);
  auto* indices = args.out<std::int64_t>(1);
  shape.for_each_window([&](Index output, Index plane, const PoolTaps& taps) {
    const Index found = taps.fold(Index{-1}, [from = x + plane](Index best, Index at) {
      return best < 0 || from[at] > from[best] || std::isnan(from[best]) ? at : best;
    });
    indices[output] = found < 0 ? -1 : plane + (column_major ? shape.column_major(found) : found);
  });
}

Prepared prepare_max_pool(const NodeView& node) {
  const PoolShape shape(node, is_global_pool(node));
  const bool with_indices = node.wants(1), column_major = node.attributes().flag("storage_order");
  Prepared prepared{.outputs = {{node.dtype(0), shape.output}}, .cost = {{HostKernel::reduce, shape.reads}}};
  if (with_indices) {
    prepared.outputs.push_back({DType::int64, shape.output});
    prepared.cost.push_back({HostKernel::gather, shape.reads});
  }
  dispatch_among<float, double, std::int8_t, std::uint8_t>(node.dtype(0), [&]<typename T>(T) {
    prepared.kernel = [=](const KernelArgs& args) {
      max_pool<T>(shape, args);
      if (with_indices) find_maxima<T>(shape, column_major, args);
    };
  });
  return prepared;
}

void average_pool_phased(const PoolShape& shape, bool with_padding, const float* x, float* y) {
  const auto& axes = *shape.phased_axes;
  // The taps of each output along the height and along the width. A plane of one axis is one row.
  std::array<std::vector<Index>, 2> taps{{{1}, {}}};
  for (std::size_t axis = 0; axis < shape.plane.size(); ++axis) {
    std::vector<Index>& counts = taps[axis + 2 - shape.plane.size()];
    counts.resize(shape.window.output[axis]);
    for (Index i = 0; i < std::ssize(counts); ++i)
      counts[i] = with_padding ? shape.span(axis, i).padded : shape.span(axis, i).count;
  }
  const std::vector<double> divisors = kernels::PhasedPlane::divisors(
      axes[0], axes[1],
      [&](Index row, Index column) { return std::max<Index>(1, taps[0][row] * taps[1][column]); });
  shape.for_each_plane(0, [&](kernels::PhasedPlane& phased, Index plane) {
    phased.load(x + plane * shape.plane_size);
    phased.means(divisors);
    phased.store(y + plane * shape.positions);
  });
}

template <typename T>
void average_pool(const PoolShape& shape, bool with_padding, const KernelArgs& args) {
  const T* x = args.in<T>(0);
  T* y = args.out<T>();
  if constexpr (std::is_same_v<T, float>) {
    if (shape.phased_axes) return average_pool_phased(shape, with_padding, x, y);
  }
  shape.for_each_window([&](Index output, Index plane, const PoolTaps& taps) {
    const double sum =
        taps.fold(0.0, [from = x + plane](double total, Index at) { return total + from[at]; });
    y[output] = sum / std::max<Index>(1, taps.count(with_padding));
  });
}

Prepared prepare_average_pool(const NodeView& node) {
  const DType dtype = shared_float_dtype(node);
  const PoolShape shape(node, is_global_pool(node));
  Prepared prepared{.outputs = {{dtype, shape.output}}, .cost = {{HostKernel::reduce, shape.reads}}};
  if (is_global_pool(node) && dtype == DType::float32) {
    prepared.kernel = [size = shape.plane_size](const KernelArgs& args) {
      const auto* x = args.in<float>(0);
      auto* y = args.out<float>();
      kernels::parallel_for(args.outputs[0].size(), grain_for(size), [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) y[i] = kernels::sums(x + i * size, size).values / size;
      });
    };
    return prepared;
  }
  prepared.kernel = float_kernel(dtype, [&]<typename T>(T) {
    return [shape, with_padding = node.attributes().flag("count_include_pad")](const KernelArgs& args) {
      average_pool<T>(shape, with_padding, args);
    };
  });
  return prepared;
}

Prepared prepare_lp_pool(const NodeView& node) {
  const DType dtype = shared_float_dtype(node);
  const PoolShape shape(node, is_global_pool(node));
  const double p = node.attributes().integer("p", 2);
  require(p > 0, "p must be positive");
  const auto make = [&]<typename T>(T) {
    return [shape, p](const KernelArgs& args) {
      const T* x = args.in<T>(0);
      T* y = args.out<T>();
      shape.for_each_window([&](Index output, Index plane, const PoolTaps& taps) {
        const auto add = [&](double sum, Index at) { return sum + std::pow(std::abs(x[plane + at]), p); };
        y[output] = std::pow(taps.fold(0.0, add), 1 / p);
      });
    };
  };
  return {{{dtype, shape.output}}, float_kernel(dtype, make), {{HostKernel::pow, shape.reads}}};
}

Prepared prepare_max_unpool(const NodeView& node) {
  const DType dtype = shared_float_dtype(node);
  require(node.dtype(1) == DType::int64, "the indices must be int64");
  require_shape(node, 1, "the tensor of indices", node.shape(0));
  Shape plane = spatial_axes(node.shape(0));
  const Window window = window_attributes(node.attributes(), node.attributes().ints("kernel_shape"));
  require(window.kernel.size() == plane.size(), "kernel_shape does not suit the input ", node.shape(0));
  for (std::size_t axis = 0; axis < plane.size(); ++axis) {
    plane[axis] = element_count(std::array{plane[axis], window.strides[axis]}) - window.strides[axis] +
                  window.kernel[axis] - window.pads_begin[axis] - window.pads_end[axis];
  }
  const Shape inferred = image_shape(node.shape(0)[0], node.shape(0)[1], plane);
  const Shape output = node.has(2) ? node.value(2).to_ints() : inferred;
  require(std::ranges::equal(inferred, output, std::less_equal()), "output_shape ", output, " does not hold ",
          inferred);

  // Indices count in the inferred shape, whose elements keep their coordinates in a larger output.
  const auto make = [&]<typename T>(T) {
    return
        [inferred, size = element_count(inferred), strides = dense_strides(output)](const KernelArgs& args) {
          T* y = args.out<T>();
          std::fill_n(y, args.outputs[0].size(), T{});
          for (Index i = 0; i < args.inputs[0].size(); ++i) {
            Index rest = args.in<std::int64_t>(1)[i], offset = 0;
            require(rest >= 0 && rest < size, "the index ", rest, " lies outside the shape ", inferred);
            for (std::size_t axis = inferred.size(); axis-- > 0; rest /= inferred[axis])
              offset += rest % inferred[axis] * strides[axis];
            y[offset] = args.in<T>(0)[i];
          }
        };
  };
  element_count(output);
  return {{{dtype, output}}, float_kernel(dtype, make), {{HostKernel::gather, node.type(0).size()}}};
}

}  // namespace

void register_pool(Registry& registry) {
  const Traits pools{.makes_feature_map = true, .numerics = {Reach::pool}};
  for (const std::string scope : {"", "Global"}) {
    registry.add({.name = scope + "MaxPool", .prepare = prepare_max_pool, .traits = pools});
    registry.add({.name = scope + "AveragePool", .prepare = prepare_average_pool, .traits = pools});
    registry.add({.name = scope + "LpPool", .prepare = prepare_lp_pool, .traits = pools});
  }
  registry.add({.name = "MaxUnpool",
                .min_inputs = 2,
                .max_inputs = 3,
                .value_inputs = {2},
                .prepare = prepare_max_unpool});
}

}  // namespace nnpa::ops
