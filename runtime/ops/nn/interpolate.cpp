// The weighted sum along one axis that Resize expands into.
#include <array>

#include "nnpa/runtime/ops/elementwise/broadcast.hpp"
#include "nnpa/runtime/ops/nn/operands.hpp"

namespace nnpa::ops {
namespace {

/// Output o along the axis is the sum over taps t of weights[o, t] times input indices[o, t].
template <typename T>
struct Filter {
  const Index* indices;
  const T* weights;
  /// Each position on the axis has `inner` elements.
  Index outputs, taps, inner;

  void operator()(const T* x, T* y) const {
    if (inner > 1) return filter_rows(x, y);
    // A constant count unrolls the linear and the cubic filter.
    if (taps == 2) return filter_elements(x, 2, y);
    if (taps == 4) return filter_elements(x, 4, y);
    filter_elements(x, taps, y);
  }

  [[gnu::always_inline]] void filter_elements(const T* x, Index count, T* y) const {
    for (Index o = 0; o < outputs; ++o) {
      T sum = 0;
#pragma GCC unroll 4
      for (Index tap = 0; tap < count; ++tap) sum += weights[o * count + tap] * x[indices[o * count + tap]];
      y[o] = sum;
    }
  }

  void filter_rows(const T* x, T* y) const {
    // The count of taps is even.
    for (Index tap = 0; tap < outputs * taps; tap += 2) {
      T* sums = y + tap / taps * inner;
      const T *first = x + indices[tap] * inner, *second = x + indices[tap + 1] * inner;
      if (tap % taps == 0) std::fill_n(sums, inner, T{});
      for_each_element<true>(inner, [=, a = weights[tap], b = weights[tap + 1]](Index i) {
        sums[i] = sums[i] + a * first[i] + b * second[i];
      });
    }
  }
};

Prepared prepare_interpolate(const NodeView& node) {
  const DType dtype = shared_float_dtype(node, {2});
  Shape shape = node.shape(0);
  const Index axis = normalize_axis(node.attributes().integer("axis"), std::ssize(shape)),
              length = shape[axis];
  require(node.type(1).rank() == 2 && node.shape(1) == node.shape(2), "it needs a weight for each index");
  require(node.shape(1)[1] > 0 && node.shape(1)[1] % 2 == 0, "it needs as many taps on each side");
  for (const Index index : node.value(1).values<Index>())
    require(index >= 0 && index < length, "an index is out of range");
  const Index outputs = shape[axis] = node.shape(1)[0], taps = node.shape(1)[1];
  const Index inner = axes_size(shape, axis + 1, std::ssize(shape)), size = element_count(shape);

  const auto make = [&]<typename T>(T) {
    return [=](const KernelArgs& args) {
      const Filter<T> filter{args.in<Index>(1), args.in<T>(2), outputs, taps, inner};
      kernels::parallel_for(
          size / inner / outputs, grain_for(outputs * inner * taps), [&](Index begin, Index end) {
            for (Index outer = begin; outer < end; ++outer)
              filter(args.in<T>(0) + outer * length * inner, args.out<T>() + outer * outputs * inner);
          });
    };
  };
  const HostKernel kind = inner == 1 ? HostKernel::gather : HostKernel::arithmetic;
  return {{{dtype, shape}}, float_kernel(dtype, make), {{kind, element_count(std::array{size, taps})}}};
}

}  // namespace

void register_interpolate(Registry& registry) {
  registry.add({.name = "nnpa::Interpolate",
                .min_inputs = 3,
                .max_inputs = 3,
                .prepare = prepare_interpolate,
                .traits = {.numerics = {Reach::pool}}});
}

}  // namespace nnpa::ops
