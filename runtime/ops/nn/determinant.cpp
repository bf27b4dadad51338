// Det, by Gaussian elimination with partial pivoting, in double precision.
#include "nnpa/runtime/ops/nn/operands.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"

namespace nnpa::ops {
namespace {

/// Overwrites the n x n matrix.
double determinant(double* a, Index n) {
  double product = 1;
  for (Index k = 0; k < n; ++k) {
    Index pivot = k;
    for (Index row = k + 1; row < n; ++row) {
      if (std::abs(a[row * n + k]) > std::abs(a[pivot * n + k]) || is_nan(a[row * n + k])) pivot = row;
    }
    if (pivot != k) {
      std::swap_ranges(a + k * n, a + (k + 1) * n, a + pivot * n);
      product = -product;
    }
    product *= a[k * n + k];
    for (Index row = k + 1; row < n && a[k * n + k] != 0; ++row) {
      const double factor = a[row * n + k] / a[k * n + k];
      for (Index column = k + 1; column < n; ++column) a[row * n + column] -= factor * a[k * n + column];
    }
  }
  return product;
}

Prepared prepare_det(const NodeView& node) {
  const DType dtype = shared_float_dtype(node);
  check_min_rank(node, 0, 2);
  const Shape& shape = node.shape(0);
  const Index n = shape.back();
  require(node.type(0).dim(-2) == n, "the matrices of ", shape, " are not square");
  const auto make = [&]<typename T>(T) {
    return [n](const KernelArgs& args) {
      auto* matrix = reinterpret_cast<double*>(args.scratch);
      for (Index i = 0; i < args.outputs[0].size(); ++i) {
        std::copy_n(args.in<T>(0) + i * n * n, n * n, matrix);
        args.out<T>()[i] = static_cast<T>(determinant(matrix, n));
      }
    };
  };
  return {{{dtype, {shape.begin(), shape.end() - 2}}},
          float_kernel(dtype, make),
          {{HostKernel::arithmetic, multiply_sizes(node.type(0).size(), n) / 3}},
          n * n * sizeof(double)};
}

}  // namespace

void register_determinant(Registry& registry) {
  // Nearly dependent rows cancel, so every digit of the matrix can count.
  registry.add({.name = "Det", .prepare = prepare_det, .traits = {.numerics = {.exact_inputs = {0}}}});
}

}  // namespace nnpa::ops
