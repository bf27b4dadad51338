// Softmax, LogSoftmax and Hardmax. The kernels work along the last axis; other axes are moved there.
#include <cmath>
#include <numeric>

#include "nnpa/runtime/ops/nn/operands.hpp"
#include "nnpa/sim/kernels/quantize.hpp"

namespace nnpa::ops {
namespace {

ValueIds expand_softmax(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const Shape& shape = node.shape(0);
  const bool flattens = node.opset() < 13;
  const std::int64_t rank = std::ssize(shape);
  const std::int64_t axis = normalize_axis(node.attributes().integer("axis", flattens ? 1 : -1), rank);
  if (axis == rank - 1) return {};

  if (flattens || axes_size(shape, axis + 1, rank) == 1) {
    const ValueId rows =
        builder.reshape(inputs[0], {axes_size(shape, 0, axis), axes_size(shape, axis, rank)});
    return {builder.reshape(builder.op(node.op(), {rows}), shape)};
  }
  Ints swap(rank);
  std::iota(swap.begin(), swap.end(), 0);
  std::swap(swap[axis], swap.back());
  return {builder.transpose(builder.op(node.op(), {builder.transpose(inputs[0], swap)}), swap)};
}

void softmax_row(const double* x, double* y, Index count, bool logarithm) {
  const double largest = *std::max_element(x, x + count);
  double sum = 0;
  for (Index i = 0; i < count; ++i) sum += std::exp(x[i] - largest);
  for (Index i = 0; i < count; ++i)
    y[i] = logarithm ? x[i] - largest - std::log(sum) : std::exp(x[i] - largest) / sum;
}

Prepared prepare_softmax(const NodeView& node) {
  const DType dtype = shared_float_dtype(node);
  const Index size = node.type(0).size(), columns = node.type(0).dim(-1);
  const auto kernel = [=, logarithm = node.op() == "LogSoftmax"](const KernelArgs& args) {
    if (dtype == DType::float32) {
      (logarithm ? kernels::log_softmax : kernels::softmax)(args.in<float>(0), args.out<float>(),
                                                            size / columns, columns);
      return;
    }
    for (Index at = 0; at < size; at += columns)
      softmax_row(args.in<double>(0) + at, args.out<double>() + at, columns, logarithm);
  };
  return {{node.type(0)}, kernel, {{HostKernel::softmax, size}}};
}

template <typename T>
Index first_largest(const T* x, Index count) {
  if constexpr (std::is_same_v<T, float>) {
    if (!std::isnan(*x)) return std::find(x, x + count, kernels::value_range(x, count).max) - x;
  }
  return std::max_element(x, x + count) - x;
}

Prepared prepare_hardmax(const NodeView& node) {
  const Index size = node.type(0).size(), columns = node.type(0).dim(-1);
  const auto make = [&]<typename T>(T) {
    return [=](const KernelArgs& args) {
      const T* x = args.in<T>(0);
      T* y = args.out<T>();
      kernels::parallel_for(size / columns, grain_for(columns), [=](Index begin, Index end) {
        for (Index at = begin * columns; at < end * columns; at += columns) {
          std::fill_n(y + at, columns, T{});
          y[at + first_largest(x + at, columns)] = 1;
        }
      });
    };
  };
  return {{node.type(0)}, float_kernel(shared_float_dtype(node), make), {{HostKernel::reduce, size}}};
}

}  // namespace

void register_softmax(Registry& registry) {
  registry.add({.name = "Softmax",
                .prepare = prepare_softmax,
                .expand = expand_softmax,
                .traits = {.numerics = {Reach::pool, Hazard::squashes}}});
  registry.add({.name = "LogSoftmax",
                .prepare = prepare_softmax,
                .expand = expand_softmax,
                .traits = {.numerics = {Reach::pool}}});
  registry.add({.name = "Hardmax", .prepare = prepare_hardmax, .expand = expand_softmax});
}

}  // namespace nnpa::ops
