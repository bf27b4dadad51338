#include "nnpa/runtime/ops/nn/kv_cache.hpp"

#include "nnpa/runtime/ops/nn/product.hpp"
#include "nnpa/runtime/ops/state.hpp"

namespace nnpa::ops {
namespace {

void check_positions(const Tensor& positions, const State& cache, Index count) {
  for (Index i = 0; i < positions.size(); ++i) {
    const Index position = positions.data<std::int64_t>()[i];
    require(position == cache.rows() + i % count, "it puts a token at position ", position,
            " of a cache that holds ", cache.rows(),
            ". A cache that is bound as state is only appended to, so its sequences must be equally long");
  }
}

Prepared prepare_append(const NodeView& node) {
  const std::shared_ptr<State> cache = node.operand(0).state;
  require(cache != nullptr, "its first input is no cache");
  const Index count = node.shape(1).end()[-2];
  TensorType grown = node.type(0);
  grown.shape.end()[-2] += count;
  return {.outputs = {grown},
          .kernel =
              [cache, count](const KernelArgs& args) {
                if (args.has(2)) check_positions(args.inputs[2], *cache, count);
                cache->write_rows(args.inputs[1]);
              },
          .cost = {{HostKernel::copy, static_cast<Index>(node.type(1).byte_size())}}};
}

Prepared prepare_cache_matmul(const NodeView& node) {
  const std::shared_ptr<State> cache = node.operand(1).state;
  require(cache != nullptr, "its second input is no cache");
  const bool of_keys = node.attributes().flag("transpose_b");
  const Index matrices = node.shape(0)[0], rows = node.shape(0)[1], depth = node.shape(0)[2];
  const Index planned = node.shape(1).end()[-2], width = node.shape(1).back();
  const Index columns = of_keys ? planned : width;
  const auto kernel = [=](const KernelArgs& args) {
    const Index tokens = cache->rows() + cache->new_rows();
    kernels::Gemm product{
        .m = rows, .n = of_keys ? tokens : width, .k = of_keys ? width : tokens, .batches = matrices};
    product.a = dense_matrix(args.in<float>(0), rows, depth, false, 1);
    product.b = dense_matrix(cache->matrix(0), product.k, product.n, of_keys);
    product.b.batch_stride = cache->matrix(1) - cache->matrix(0);
    product.c = dense_matrix(args.out<float>(), rows, columns, false, 1);
    if (product.n < columns) std::fill_n(args.out<float>(), args.outputs[0].size(), 0.0F);
    kernels::gemm(product);
  };
  return {.outputs = {{DType::float32, {matrices, rows, columns}}},
          .kernel = kernel,
          .cost = product_cost(DType::float32, element_count(Shape{matrices, rows, depth, columns}))};
}

}  // namespace

void register_kv_cache(Registry& registry) {
  registry.add({.name = kAppendToCache, .min_inputs = 2, .max_inputs = 3, .prepare = prepare_append});
  registry.add({.name = kCacheMatMul, .min_inputs = 2, .max_inputs = 2, .prepare = prepare_cache_matmul});
}

}  // namespace nnpa::ops
