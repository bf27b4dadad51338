// Gather, GatherElements, GatherND and ReverseSequence.
#include "nnpa/runtime/ops/indexing/indices.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"
#include "nnpa/runtime/ops/support/numeric.hpp"

namespace nnpa::ops {
namespace {

/// Every row takes the same single elements, so the indices are checked once.
template <typename Word>
void gather_columns(const KernelArgs& args, const AroundAxis& around, Index count) {
  const IndexReader indices(args.inputs[1]);
  std::vector<Index> positions(count);
  for (Index i = 0; i < count; ++i) positions[i] = indices.position(i, around.length);
  kernels::parallel_for(around.outer, grain_for(count), [&](Index begin, Index end) {
    std::byte* target = args.out<std::byte>() + begin * count * sizeof(Word);
    for (Index row = begin; row < end; ++row) {
      const std::byte* source = args.in<std::byte>(0) + row * around.length * sizeof(Word);
#pragma GCC unroll 4
      for (const Index position : positions) {
        std::memcpy(target, source + position * sizeof(Word), sizeof(Word));
        target += sizeof(Word);
      }
    }
  });
}

Prepared prepare_gather(const NodeView& node) {
  check_index_type(node, 1);
  const TensorType& data = node.type(0);
  const std::int64_t axis = normalize_axis(node.attributes().integer("axis", 0), data.rank());
  TensorType output = data;
  output.shape.insert(output.shape.erase(output.shape.begin() + axis), node.shape(1).begin(),
                      node.shape(1).end());
  const AroundAxis around(data.shape, axis);
  const Index count = node.type(1).size(), bytes = around.inner * element_size(data.dtype);
  const auto kernel = [=](const KernelArgs& args) {
    const IndexReader indices(args.inputs[1]);
    const auto* source = args.in<std::byte>(0);
    auto* target = args.out<std::byte>();
    if (around.inner == 1 && around.outer > 1) {
      return dispatch_size(bytes, [&]<typename Word>(Word) { gather_columns<Word>(args, around, count); });
    }
    kernels::parallel_for(around.outer * count, grain_for(around.inner), [&](Index begin, Index end) {
      Index slab = begin / count * around.length, next = begin % count;
      for (Index i = begin; i < end; ++i) {
        move_bytes(target + i * bytes, source + (slab + indices.position(next, around.length)) * bytes,
                   bytes);
        if (++next < count) continue;
        next = 0;
        slab += around.length;
      }
    });
  };
  return {.outputs = {output},
          .kernel = kernel,
          .cost = {movement_cost(data.dtype, output.size(), around.inner)}};
}

Prepared prepare_gather_elements(const NodeView& node) {
  const Index size = element_size(node.dtype(0)), count = node.type(1).size();
  const auto kernel = [=, addressing = ElementAddressing(node)](const KernelArgs& args) {
    const auto* source = args.in<std::byte>(0);
    auto* target = args.out<std::byte>();
    dispatch_size(size, [&]<typename Word>(Word) {
      kernels::parallel_for(
          count / addressing.width(), grain_for(addressing.width()), [&](Index begin, Index end) {
            addressing.for_rows(IndexReader(args.inputs[1]), begin, end, [=](Index to, Index from) {
              std::memcpy(target + to * sizeof(Word), source + from * sizeof(Word), sizeof(Word));
            });
          });
    });
  };
  return {
      .outputs = {{node.dtype(0), node.shape(1)}}, .kernel = kernel, .cost = {{HostKernel::gather, count}}};
}

Prepared prepare_gather_nd(const NodeView& node) {
  const TupleAddressing addressing(node, node.attributes().integer("batch_dims", 0));
  const TensorType output{node.dtype(0), addressing.shape()};
  const Index bytes = addressing.block() * element_size(output.dtype);
  const auto kernel = [=](const KernelArgs& args) {
    const IndexReader indices(args.inputs[1]);
    const auto* source = args.in<std::byte>(0);
    auto* target = args.out<std::byte>();
    kernels::parallel_for(addressing.tuples(), grain_for(addressing.block()), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i)
        move_bytes(target + i * bytes, source + addressing.locate(indices, i) * bytes, bytes);
    });
  };
  return {.outputs = {output},
          .kernel = kernel,
          .cost = {movement_cost(output.dtype, output.size(), addressing.block())}};
}

Prepared prepare_reverse_sequence(const NodeView& node) {
  check_min_rank(node, 0, 2);
  check_index_type(node, 1);
  const TensorType& type = node.type(0);
  const std::int64_t time_axis = node.attributes().integer("time_axis", 0);
  require((time_axis == 0 || time_axis == 1) && node.attributes().integer("batch_axis", 1) == 1 - time_axis,
          "of time_axis and batch_axis, one must be 0 and the other 1");
  const Index steps = type.shape[time_axis], batch = type.shape[1 - time_axis];
  require(node.shape(1) == Shape{batch}, "lengths of shape ", node.shape(1), " do not fit a batch of ",
          batch);
  const Index block = size_between(type.shape, 2, type.rank()), bytes = block * element_size(type.dtype);
  const Index step_stride = time_axis == 0 ? batch * bytes : bytes,
              batch_stride = time_axis == 0 ? bytes : steps * bytes;
  const auto kernel = [=](const KernelArgs& args) {
    const IndexReader lengths(args.inputs[1]);
    for (Index b = 0; b < batch; ++b) {
      const Index length = lengths[b];
      require(length >= 0 && length <= steps, "a sequence length of ", length, " does not fit ", steps,
              " steps");
      for (Index t = 0; t < steps; ++t) {
        move_bytes(args.out<std::byte>() + b * batch_stride + t * step_stride,
                   args.in<std::byte>(0) + b * batch_stride + (t < length ? length - 1 - t : t) * step_stride,
                   bytes);
      }
    }
  };
  return {.outputs = {type}, .kernel = kernel, .cost = {movement_cost(type.dtype, type.size(), block)}};
}

}  // namespace

void register_gather(Registry& registry) {
  registry.add(
      {.name = "Gather",
       .min_inputs = 2,
       .max_inputs = 2,
       .prepare = prepare_gather,
       .traits = {.flow = Flow::selects, .masks = MaskFlow::carries, .indices = {{.input = 1, .table = 0}}}});
  registry.add({.name = "GatherElements",
                .min_inputs = 2,
                .max_inputs = 2,
                .prepare = prepare_gather_elements,
                .traits = {.indices = {{.input = 1, .table = 0}}, .numerics = {Reach::element}}});
  registry.add({.name = "GatherND",
                .min_inputs = 2,
                .max_inputs = 2,
                .prepare = prepare_gather_nd,
                .traits = {.indices = {{.input = 1}}, .numerics = {Reach::element}}});
  registry.add(
      {.name = "ReverseSequence", .min_inputs = 2, .max_inputs = 2, .prepare = prepare_reverse_sequence});
}

}  // namespace nnpa::ops
