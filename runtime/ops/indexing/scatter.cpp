// ScatterElements, ScatterND and TensorScatter. Updates apply in order, so of two to one place the last wins.
#include "nnpa/runtime/ops/indexing/indices.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"
#include "nnpa/runtime/ops/support/numeric.hpp"

namespace nnpa::ops {
namespace {

using ApplyUpdates = void (*)(std::byte* target, const std::byte* updates, Index bytes);

template <typename Function>
ApplyUpdates combining_updates(DType dtype) {
  return dispatch_number(bool_as_byte(dtype), []<typename T>(T) -> ApplyUpdates {
    return [](std::byte* target, const std::byte* updates, Index bytes) {
      T* y = reinterpret_cast<T*>(target);
      const T* x = reinterpret_cast<const T*>(updates);
      for (Index i = 0; i < bytes / Index{sizeof(T)}; ++i) y[i] = Function{}(y[i], x[i]);
    };
  });
}

ApplyUpdates scatter_reduction(const NodeView& node) {
  check_same_type(node, 0, 2);
  const DType dtype = node.dtype(0);
  switch (attribute_choice(node, "reduction", {"none", "add", "mul", "max", "min", "mean"})) {
    case 0: return move_bytes;
    case 1:
      return dtype == DType::boolean ? combining_updates<Larger>(dtype) : combining_updates<Plus>(dtype);
    case 2: return combining_updates<Times>(dtype);
    case 3: return combining_updates<Larger>(dtype);
    case 4: return combining_updates<Smaller>(dtype);
    default: unsupported("the reduction mean is not supported");
  }
}

// Copies input 0 to the output, and lets `update` change it there.
Prepared copy_then_update(const NodeView& node, Cost cost, Kernel update) {
  const auto bytes = static_cast<Index>(node.type(0).byte_size());
  return {.outputs = {node.type(0)},
          .kernel =
              [bytes, update = std::move(update)](const KernelArgs& args) {
                move_bytes(args.out<std::byte>(), args.in<std::byte>(0), bytes);
                update(args);
              },
          .cost = {{HostKernel::copy, bytes}, cost}};
}

Prepared prepare_scatter_elements(const NodeView& node) {
  const ElementAddressing addressing(node);
  require(node.shape(2) == node.shape(1), "the updates ", node.shape(2), " and the indices ", node.shape(1),
          " differ in shape");
  const ApplyUpdates apply = scatter_reduction(node);
  const Index size = element_size(node.dtype(0)), count = node.type(1).size();
  return copy_then_update(node, {HostKernel::gather, count}, [=](const KernelArgs& args) {
    if (count == 0) return;
    const auto* updates = args.in<std::byte>(2);
    auto* target = args.out<std::byte>();
    addressing.for_rows(
        IndexReader(args.inputs[1]), 0, count / addressing.width(),
        [=](Index from, Index to) { apply(target + to * size, updates + from * size, size); });
  });
}

Prepared prepare_scatter_nd(const NodeView& node) {
  const TupleAddressing addressing(node, 0);
  require(node.shape(2) == addressing.shape(), "the updates must have the shape ", addressing.shape(),
          ", not ", node.shape(2));
  const ApplyUpdates apply = scatter_reduction(node);
  const Index bytes = addressing.block() * element_size(node.dtype(0));
  const Cost cost = movement_cost(node.dtype(0), node.type(2).size(), addressing.block());
  return copy_then_update(node, cost, [=](const KernelArgs& args) {
    const IndexReader indices(args.inputs[1]);
    for (Index i = 0; i < addressing.tuples(); ++i)
      apply(args.out<std::byte>() + addressing.locate(indices, i) * bytes, args.in<std::byte>(2) + i * bytes,
            bytes);
  });
}

Prepared prepare_tensor_scatter(const NodeView& node) {
  check_same_type(node, 0, 1);
  const TensorType& cache = node.type(0);
  const std::int64_t axis = normalize_axis(node.attributes().integer("axis", -2), cache.rank());
  require(axis > 0, "the sequence axis cannot be the batch axis");
  Shape fitting = cache.shape;
  if (node.type(1).rank() == cache.rank()) fitting[axis] = std::min(fitting[axis], node.shape(1)[axis]);
  require(node.shape(1) == fitting, "an update of shape ", node.shape(1), " does not fit the cache ",
          cache.shape);
  if (node.has(2)) {
    check_index_type(node, 2);
    require(node.shape(2) == Shape{cache.shape[0]}, "write indices of shape ", node.shape(2),
            " do not fit a batch of ", cache.shape[0]);
  }
  const bool circular = attribute_choice(node, "mode", {"linear", "circular"}) == 1;
  const AroundAxis around(cache.shape, axis);
  const Index steps = fitting[axis], per_sample = size_between(cache.shape, 1, axis);
  const Index bytes = around.inner * element_size(cache.dtype);
  const Cost cost = movement_cost(cache.dtype, node.type(1).size(), steps * around.inner);
  return copy_then_update(node, cost, [=](const KernelArgs& args) {
    for (Index slab = 0; slab < around.outer; ++slab) {
      const Index start = args.has(2) ? IndexReader(args.inputs[2])[slab / per_sample] : 0;
      require(start >= 0 && (circular || start <= around.length - steps), steps,
              " steps from the write index ", start, " do not fit a cache of ", around.length);
      const Index first = start % around.length, unwrapped = std::min(steps, around.length - first);
      const std::byte* update = args.in<std::byte>(1) + slab * steps * bytes;
      std::byte* target = args.out<std::byte>() + slab * around.length * bytes;
      move_bytes(target + first * bytes, update, unwrapped * bytes);
      move_bytes(target, update + unwrapped * bytes, (steps - unwrapped) * bytes);
    }
  });
}

}  // namespace

void register_scatter(Registry& registry) {
  const auto add = [&](const char* name, Prepared (*prepare)(const NodeView&), const char* note,
                       Traits traits) {
    traits.numerics.reach = Reach::element;
    registry.add({.name = name,
                  .min_inputs = 3,
                  .max_inputs = 3,
                  .prepare = prepare,
                  .note = note,
                  .traits = std::move(traits)});
  };
  add("Scatter", prepare_scatter_elements, "", {.indices = {{.input = 1, .table = 0}}});
  add("ScatterElements", prepare_scatter_elements, "No mean reduction",
      {.indices = {{.input = 1, .table = 0}}});
  add("ScatterND", prepare_scatter_nd, "No mean reduction",
      {.masks = MaskFlow::carries, .indices = {{.input = 1}}});
  registry.add(
      {.name = "TensorScatter", .min_inputs = 2, .max_inputs = 3, .prepare = prepare_tensor_scatter});
}

}  // namespace nnpa::ops
