#include "nnpa/runtime/ops/nn/product.hpp"

#include <array>

namespace nnpa::ops {

ProductShape::ProductShape(const Shape& a, const Shape& b, bool transpose_a, bool transpose_b) {
  require(a.size() > (transpose_a ? 1 : 0) && b.size() > (transpose_b ? 1 : 0), "the shapes ", a, " and ", b,
          " have too few axes to be multiplied");
  k = a.back();
  if (a.size() > 1) {
    m = a[a.size() - 2];
    if (transpose_a) std::swap(m, k);
    a_batch.assign(a.begin(), a.end() - 2);
  }
  Index b_rows = b.back();
  if (b.size() > 1) {
    n = b[b.size() - 2];
    if (!transpose_b) std::swap(n, b_rows);
    b_batch.assign(b.begin(), b.end() - 2);
  }
  require(k == b_rows, "the shapes ", a, " and ", b, " cannot be multiplied: ", k, " columns meet ", b_rows,
          " rows");
  output = batch = broadcast_shapes(a_batch, b_batch);
  if (a.size() > 1) output.push_back(m);
  if (b.size() > 1) output.push_back(n);
  element_count(output);

  a_strides_ = broadcast_strides(a_batch, batch);
  b_strides_ = broadcast_strides(b_batch, batch);
  for (outer_axes_ = batch.size(); outer_axes_ > 0; --outer_axes_) {
    const std::size_t axis = outer_axes_ - 1;
    if (batch[axis] == 1) continue;
    if (run_.count == 1) {
      run_.a_step = a_strides_[axis];
      run_.b_step = b_strides_[axis];
    } else if (a_strides_[axis] != run_.a_step * run_.count || b_strides_[axis] != run_.b_step * run_.count) {
      break;
    }
    run_.count *= batch[axis];
  }
}

Index ProductShape::multiply_adds() const { return element_count(std::array{element_count(output), k}); }

void ProductShape::for_each_run(kernels::FunctionRef<void(const BatchRun&)> visit) const {
  const Index runs = axes_size(batch, 0, outer_axes_);
  for (Index index = 0; index < runs; ++index) {
    BatchRun run = run_;
    run.first = index * run.count;
    Index rest = index;
    for (std::size_t axis = outer_axes_; axis-- > 0; rest /= batch[axis]) {
      run.a_first += rest % batch[axis] * a_strides_[axis];
      run.b_first += rest % batch[axis] * b_strides_[axis];
    }
    visit(run);
  }
}

RightMatrix::RightMatrix(const NodeView& node, std::size_t input, Index offset, Index k, Index n,
                         bool transposed)
    : input_(input), offset_(offset), k_(k), n_(n), transposed_(transposed) {
  if (!node.is_constant(input)) return;
  packed_ = node.weights<kernels::PackedMatrix>(
      input, text("packed matrix ", Ints{offset, k, n, transposed}), [=](const Tensor& weights) {
        return kernels::PackedMatrix(dense_matrix(weights.data<float>() + offset, k, n, transposed), k, n);
      });
}

kernels::Gemm RightMatrix::product(const KernelArgs& args) const {
  kernels::Gemm problem{.n = n_, .k = k_};
  if (packed_) {
    problem.packed_b = &packed_->get();
  } else {
    problem.b = dense_matrix(args.in<float>(input_) + offset_, k_, n_, transposed_);
  }
  return problem;
}

std::vector<Cost> product_cost(DType dtype, Index multiply_adds) {
  std::vector<Cost> cost{{HostKernel::matmul_fp32, multiply_adds}};
  if (dtype != DType::float32) cost.push_back({HostKernel::arithmetic, multiply_adds});
  return cost;
}

}  // namespace nnpa::ops
