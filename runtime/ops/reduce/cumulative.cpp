// CumSum and CumProd.
#include "nnpa/runtime/ops/elementwise/broadcast.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"
#include "nnpa/runtime/ops/support/numeric.hpp"

namespace nnpa::ops {
namespace {

// Runs down one (length, inner) slab.
template <typename T, typename Function>
void accumulate_slab(const KernelArgs& args, const AroundAxis& around, Index slab, bool exclusive,
                     bool reverse) {
  const Index inner = around.inner, length = around.length, step = reverse ? -inner : inner;
  const Index first = (slab * length + (reverse ? length - 1 : 0)) * inner;
  const T* x = args.in<T>(0) + first;
  T* y = args.out<T>() + first;
  const T identity = std::is_same_v<Function, Times> ? 1 : 0;
  for (Index i = 0; i < inner; ++i) y[i] = exclusive ? identity : x[i];
  if (!exclusive && length > 1) x += step;
  if (inner == 1) {
    T total = *y;
    for (Index row = 1; row < length; ++row) y[row * step] = total = Function{}(total, x[(row - 1) * step]);
    return;
  }
  for (Index row = 0; row + 1 < length; ++row) {
    const T *previous = y + row * step, *terms = x + row * step;
    T* totals = y + (row + 1) * step;
    for_each_element<std::is_same_v<T, float>>(
        inner, [=](Index i) { totals[i] = Function{}(previous[i], terms[i]); });
  }
}

template <typename Function>
Prepared prepare_cumulative(const NodeView& node) {
  const TensorType& type = node.type(0);
  const AroundAxis around(type.shape, normalize_axis(single_integer(node, 1), type.rank()));
  const bool exclusive = node.attributes().flag("exclusive"), reverse = node.attributes().flag("reverse");
  const auto accumulate =
      dispatch_among<float, double, std::int32_t, std::int64_t, std::uint32_t, std::uint64_t>(
          type.dtype, []<typename T>(T) { return &accumulate_slab<T, Function>; });
  const auto kernel = [=](const KernelArgs& args) {
    kernels::parallel_for(around.outer, grain_for(around.length * around.inner), [&](Index begin, Index end) {
      for (Index slab = begin; slab < end; ++slab) accumulate(args, around, slab, exclusive, reverse);
    });
  };
  return {.outputs = {type},
          .kernel = kernel,
          .cost = {{around.inner == 1 ? HostKernel::scalar : HostKernel::arithmetic, type.size()}}};
}

}  // namespace

void register_cumulative(Registry& registry) {
  registry.add({.name = "CumSum",
                .min_inputs = 2,
                .max_inputs = 2,
                .value_inputs = {1},
                .prepare = prepare_cumulative<Plus>,
                .traits = {.flow = Flow::combines, .numerics = {Reach::pool}}});
  registry.add({.name = "CumProd",
                .min_inputs = 2,
                .max_inputs = 2,
                .value_inputs = {1},
                .prepare = prepare_cumulative<Times>,
                .traits = {.numerics = {Reach::pool}}});
}

}  // namespace nnpa::ops
