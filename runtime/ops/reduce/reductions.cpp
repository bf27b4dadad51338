// The Reduce operators.
#include "nnpa/runtime/ops/reduce/folds.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"
#include "nnpa/sim/kernels/copy.hpp"

namespace nnpa::ops {
namespace {

// The input as (outer, reduced, inner). Reduced axes that are not neighbours are first moved to the end.
struct ReductionLayout {
  ReductionLayout(const Shape& shape, const std::vector<bool>& reduced) {
    Shape parts = {1, 1, 1};
    std::size_t part = 0;
    bool scattered = false;
    for (std::size_t i = 0; i < shape.size(); ++i) {
      if (shape[i] == 1) continue;
      scattered |= reduced[i] && part == 2;
      part = reduced[i] ? 1 : (part == 0 ? 0 : 2);
      parts[part] *= shape[i];
    }
    around = AroundAxis(scattered ? Shape{parts[0] * parts[2], parts[1], 1} : parts, 1);
    if (!scattered || around.length == 0) return;
    const Shape strides = dense_strides(shape);
    for (const bool at_end : {false, true}) {
      for (std::size_t i = 0; i < shape.size(); ++i) {
        if (reduced[i] != at_end) continue;
        walk.push_back(shape[i]);
        source_strides.push_back(strides[i]);
      }
    }
    target_strides = dense_strides(walk);
  }

  AroundAxis around{{1}, 0};
  /// Empty if nothing needs to move.
  Shape walk, source_strides, target_strides;
};

Prepared prepare_reduction(const NodeView& node, Fold fold, Finish finish) {
  const TensorType& input = node.type(0);
  const Ints axes = node.ints("axes", 1);
  std::vector<bool> reduced(input.rank(), !node.attributes().flag("noop_with_empty_axes") && axes.empty());
  for (const std::int64_t axis : axes) reduced[normalize_axis(axis, input.rank())] = true;
  const bool keeps = node.attributes().flag("keepdims", true);
  TensorType output{input.dtype};
  for (std::size_t i = 0; i < reduced.size(); ++i) {
    if (!reduced[i] || keeps) output.shape.push_back(reduced[i] ? 1 : input.shape[i]);
  }

  const FoldLoop loop = fold_loop(fold, input.dtype);
  const ReductionLayout layout(input.shape, reduced);
  const bool changes_one_element = fold == Fold::magnitudes || fold == Fold::squares || finish == Finish::log;
  if (layout.around.length == 1 && !changes_one_element) return as_view(node, output.shape);

  Prepared prepared{.outputs = {output}, .cost = {{HostKernel::reduce, input.size()}}};
  if (fold == Fold::log_sum_exp) prepared.cost.push_back({HostKernel::exp, input.size()});
  if (!layout.walk.empty()) {
    prepared.scratch_bytes = input.byte_size();
    prepared.cost.push_back({HostKernel::gather, input.size()});
  }
  prepared.kernel = [=, size = element_size(input.dtype)](const KernelArgs& args) {
    const auto* x = args.in<std::byte>(0);
    if (!layout.walk.empty()) {
      kernels::strided_copy(layout.walk, size, x, layout.source_strides, args.scratch, layout.target_strides);
      x = args.scratch;
    }
    // Columns are shared out by the cache line at least.
    const Index grain = std::max(grain_for(layout.around.length), std::min<Index>(layout.around.inner, 64));
    kernels::parallel_for(args.outputs[0].size(), grain, [&](Index begin, Index end) {
      loop(x, layout.around, finish, args.out<std::byte>(), begin, end);
    });
  };
  return prepared;
}

}  // namespace

void register_reductions(Registry& registry) {
  const auto add = [&](const char* name, Fold fold, Finish finish = Finish::none) {
    Numerics numerics{Reach::pool};
    if (finish == Finish::log) numerics.singular_input = 0;
    registry.add({.name = name,
                  .max_inputs = 2,
                  .value_inputs = {1},
                  .prepare = [=](const NodeView& node) { return prepare_reduction(node, fold, finish); },
                  .traits = {.numerics = numerics}});
  };
  add("ReduceSum", Fold::sum);
  add("ReduceMean", Fold::sum, Finish::mean);
  add("ReduceLogSum", Fold::sum, Finish::log);
  add("ReduceL1", Fold::magnitudes);
  add("ReduceSumSquare", Fold::squares);
  add("ReduceL2", Fold::squares, Finish::sqrt);
  add("ReduceProd", Fold::product);
  add("ReduceMax", Fold::max);
  add("ReduceMin", Fold::min);
  add("ReduceLogSumExp", Fold::log_sum_exp);
}

}  // namespace nnpa::ops
