// MatMul, Gemm, and the fused product that both become.
#include <optional>

#include "nnpa/runtime/ops/nn/product.hpp"

namespace nnpa::ops {
namespace {

struct MatMulSetup {
  ProductShape shape;
  bool transpose_a, transpose_b;
  kernels::Clamp clamp;
};

Kernel fp32_matmul(const NodeView& node, const MatMulSetup& setup) {
  std::optional<RightMatrix> only_b;
  if (element_count(setup.shape.b_batch) == 1)
    only_b.emplace(node, 1, 0, setup.shape.k, setup.shape.n, setup.transpose_b);
  return [setup, only_b](const KernelArgs& args) {
    const Index m = setup.shape.m, n = setup.shape.n, k = setup.shape.k;
    setup.shape.for_each_run([&](const BatchRun& run) {
      kernels::Gemm problem = only_b ? only_b->product(args) : kernels::Gemm{.n = n, .k = k};
      if (!only_b)
        problem.b =
            dense_matrix(args.in<float>(1) + run.b_first * k * n, k, n, setup.transpose_b, run.b_step);
      problem.a = dense_matrix(args.in<float>(0) + run.a_first * m * k, m, k, setup.transpose_a, run.a_step);
      problem.c = dense_matrix(args.out<float>() + run.first * m * n, m, n, false, 1);
      problem.bias = {args.in<float>(2)};
      problem.clamp = setup.clamp;
      // Matrices that share b are the rows of one tall matrix.
      const bool stacked = only_b && !setup.transpose_a;
      problem.m = stacked ? m * run.count : m;
      problem.batches = stacked ? 1 : run.count;
      kernels::gemm(problem);
    });
  };
}

template <typename T>
Kernel plain_matmul(const MatMulSetup& setup) {
  return [setup](const KernelArgs& args) {
    const Index m = setup.shape.m, n = setup.shape.n, k = setup.shape.k;
    T* y = args.out<T>();
    setup.shape.for_each_run([&](const BatchRun& run) {
      for (Index i = 0; i < run.count; ++i) {
        const T* a = args.in<T>(0) + (run.a_first + i * run.a_step) * m * k;
        const T* b = args.in<T>(1) + (run.b_first + i * run.b_step) * k * n;
        multiply(m, n, k, dense_matrix(a, m, k, setup.transpose_a), dense_matrix(b, k, n, setup.transpose_b),
                 y + (run.first + i) * m * n);
      }
    });
    const T* bias = args.in<T>(2);
    for (Index i = 0; i < args.outputs[0].size(); ++i) {
      if (bias != nullptr) y[i] += bias[i % n];
      if constexpr (std::is_floating_point_v<T>) y[i] = clamped(y[i], setup.clamp);
    }
  };
}

Prepared prepare_matmul(const NodeView& node) {
  const Attributes& attributes = node.attributes();
  const DType dtype = shared_dtype(node, {1, 2});
  const bool transpose_a = attributes.flag("transpose_a"), transpose_b = attributes.flag("transpose_b");
  const MatMulSetup setup{ProductShape(node.shape(0), node.shape(1), transpose_a, transpose_b), transpose_a,
                          transpose_b, fused_clamp(attributes)};
  require(!node.has(2) || node.type(2).size() == setup.shape.n, "the bias needs ", setup.shape.n, " values");
  if (!is_float(dtype) && (attributes.has("clamp_min") || attributes.has("clamp_max")))
    unsupported("a product of integers cannot be clamped");

  Prepared prepared{.outputs = {{dtype, setup.shape.output}},
                    .cost = product_cost(dtype, setup.shape.multiply_adds())};
  switch (dtype) {
    case DType::float32: prepared.kernel = fp32_matmul(node, setup); break;
    case DType::float64: prepared.kernel = plain_matmul<double>(setup); break;
    case DType::int32:
    case DType::uint32: prepared.kernel = plain_matmul<std::uint32_t>(setup); break;
    case DType::int64:
    case DType::uint64: prepared.kernel = plain_matmul<std::uint64_t>(setup); break;
    default: fail("matrices of ", dtype_name(dtype), " cannot be multiplied");
  }
  return prepared;
}

ValueId times(Builder& builder, ValueId value, float factor) {
  if (factor == 1) return value;
  const DType dtype = builder.type(value).dtype;
  if (is_float(dtype)) return builder.op("Mul", {value, builder.scalar(factor, dtype)});
  return builder.cast(times(builder, builder.cast(value, DType::float64), factor), dtype);
}

ValueIds expand_gemm(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const Attributes& attributes = node.attributes();
  require(node.type(0).rank() == 2 && node.type(1).rank() == 2, "A and B must be matrices, but are ",
          node.shape(0), " and ", node.shape(1));
  const float alpha = attributes.real("alpha", 1), beta = attributes.real("beta", 1);
  const bool transpose_a = attributes.flag("transA"), transpose_b = attributes.flag("transB");
  const ProductShape shape(node.shape(0), node.shape(1), transpose_a, transpose_b);

  ValueIds operands{inputs[0], inputs[1]};
  ValueId addend = kAbsent;
  if (node.has(2) && beta != 0) {
    const TensorType& c = node.type(2);
    require(broadcast_shapes(c.shape, shape.output) == shape.output, "C, of shape ", c.shape,
            ", does not broadcast to ", shape.output);
    addend = times(builder, inputs[2], beta);
    if (alpha == 1 && (c.rank() < 2 || c.shape[0] == 1)) {
      const ValueId row = builder.reshape(std::exchange(addend, kAbsent), {c.size()});
      operands.push_back(c.size() == shape.n ? row : builder.op("Expand", {row, builder.ints({shape.n})}));
    }
  }
  ValueId y =
      builder.op("nnpa::FusedMatMul", operands,
                 {{"transpose_a", std::int64_t{transpose_a}}, {"transpose_b", std::int64_t{transpose_b}}});
  y = times(builder, y, alpha);
  return {addend == kAbsent ? y : builder.op("Add", {y, addend})};
}

/// transBatchA and transBatchB move the first axis to just before the last.
ValueId batch_transposed(Builder& builder, ValueId value) {
  const std::int64_t rank = builder.type(value).rank();
  require(rank >= 3, "transBatchA and transBatchB need three axes or more");
  Ints permutation;
  for (std::int64_t axis = 1; axis < rank - 1; ++axis) permutation.push_back(axis);
  permutation.insert(permutation.end(), {0, rank - 1});
  return builder.transpose(value, permutation);
}

ValueIds expand_scaled_matmul(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const Attributes& attributes = node.attributes();
  const ValueId a = attributes.flag("transBatchA") ? batch_transposed(builder, inputs[0]) : inputs[0];
  const ValueId b = attributes.flag("transBatchB") ? batch_transposed(builder, inputs[1]) : inputs[1];
  const std::int64_t transpose_a = attributes.flag("transA") && node.type(0).rank() > 1;
  const std::int64_t transpose_b = attributes.flag("transB") && node.type(1).rank() > 1;
  const ValueId y =
      builder.op("nnpa::FusedMatMul", {a, b}, {{"transpose_a", transpose_a}, {"transpose_b", transpose_b}});
  return {times(builder, y, attributes.real("alpha", 1))};
}

}  // namespace

void register_matmul(Registry& registry) {
  registry.add({.name = "MatMul", .min_inputs = 2, .max_inputs = 2, .prepare = prepare_matmul});
  registry.add({.name = "nnpa::FusedMatMul", .min_inputs = 2, .max_inputs = 3, .prepare = prepare_matmul});
  registry.add({.name = "Gemm", .min_inputs = 2, .max_inputs = 3, .expand = expand_gemm});
  registry.add({.name = "com.microsoft::FusedMatMul",
                .min_inputs = 2,
                .max_inputs = 2,
                .expand = expand_scaled_matmul});
}

}  // namespace nnpa::ops
