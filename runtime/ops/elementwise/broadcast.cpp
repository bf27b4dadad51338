#include "nnpa/runtime/ops/elementwise/broadcast.hpp"

namespace nnpa::ops {
namespace {

class BroadcastKernel {
 public:
  BroadcastKernel(const NodeView& node, const TensorType& output, ElementLoop loop)
      : loop_(loop),
        input_count_(node.input_count()),
        elements_(output.size()),
        output_size_(element_size(output.dtype)) {
    std::array<Shape, kMaxElementInputs> strides;
    for (std::size_t k = 0; k < input_count_; ++k) {
      strides[k] = broadcast_strides(node.shape(k), output.shape);
      sizes_[k] = element_size(node.dtype(k));
      counts_[k] = node.type(k).size();
    }
    for (std::size_t i = output.shape.size(); i-- > 0;) {
      Axis axis{output.shape[i]};
      for (std::size_t k = 0; k < input_count_; ++k) axis.strides[k] = strides[k][i];
      if (axis.length != 1) add_outer_axis(axis);
    }
    if (axes_.empty()) axes_.push_back({1, {1, 1, 1}});

    staged_ = axes_.size() > 1 && axes_[0].length < kShortRun;
    for (std::size_t k = 0; k < input_count_; ++k) staged_ |= axes_[0].strides[k] == 0 && !loop.takes_repeats;
  }

  void operator()(const KernelArgs& args) const {
    Sources sources{};
    for (std::size_t k = 0; k < input_count_; ++k) sources[k] = args.in<std::byte>(k);
    auto* target = args.out<std::byte>();
    kernels::parallel_for(elements_, grain_for(1), [&](Index begin, Index end) {
      staged_ ? run_staged(sources, target, begin, end) : run_in_place(sources, target, begin, end);
    });
  }

 private:
  using PerInput = std::array<Index, kMaxElementInputs>;
  using Sources = std::array<const std::byte*, kMaxElementInputs>;

  struct Axis {
    Index length = 1;
    PerInput strides{};
  };

  static constexpr Index kShortRun = 24;
  static constexpr Index kStageElements = 1024;

  // Merges it into the one inside it, if every input runs on from one to the other.
  void add_outer_axis(const Axis& axis) {
    bool merges = !axes_.empty();
    for (std::size_t k = 0; merges && k < input_count_; ++k)
      merges = axis.strides[k] == axes_.back().strides[k] * axes_.back().length;
    if (merges) {
      axes_.back().length *= axis.length;
    } else {
      axes_.push_back(axis);
    }
  }

  // Calls visit(input offsets, output offset, count) for each piece of the innermost axis in [begin, end).
  template <typename Visit>
  void for_each_run(Index begin, Index end, Visit visit) const {
    std::array<Index, kMaxRank> position{};
    PerInput offsets{};
    const auto move = [&](std::size_t axis, Index steps) {
      position[axis] += steps;
      for (std::size_t k = 0; k < kMaxElementInputs; ++k) offsets[k] += steps * axes_[axis].strides[k];
    };
    for (Index axis = 0, rest = begin; rest > 0; rest /= axes_[axis++].length)
      move(axis, rest % axes_[axis].length);
    for (Index at = begin; at < end;) {
      const Index count = std::min(axes_[0].length - position[0], end - at);
      visit(offsets, at, count);
      at += count;
      move(0, -position[0]);
      for (std::size_t axis = 1; axis < axes_.size(); ++axis) {
        move(axis, 1);
        if (position[axis] < axes_[axis].length) break;
        move(axis, -position[axis]);
      }
    }
  }

  void run_in_place(const Sources& sources, std::byte* target, Index begin, Index end) const {
    ElementRun run{.alpha = loop_.alpha, .beta = loop_.beta};
    for (std::size_t k = 0; k < input_count_; ++k) run.repeats[k] = axes_[0].strides[k] == 0;
    for_each_run(begin, end, [&](const PerInput& offsets, Index at, Index count) {
      for (std::size_t k = 0; k < input_count_; ++k) run.inputs[k] = sources[k] + offsets[k] * sizes_[k];
      run.output = target + at * output_size_;
      run.count = count;
      loop_.function(run);
    });
  }

  // Spells the broadcast inputs out in small buffers, so that the loop sees long, dense runs.
  void run_staged(const Sources& sources, std::byte* target, Index begin, Index end) const {
    alignas(64) std::byte stages[kMaxElementInputs][kStageElements * sizeof(double)];
    ElementRun run{.alpha = loop_.alpha, .beta = loop_.beta};
    for (Index at = begin; at < end; at += kStageElements) {
      run.count = std::min(kStageElements, end - at);
      for (std::size_t k = 0; k < input_count_; ++k) {
        const bool dense = counts_[k] == elements_;
        run.inputs[k] = dense ? sources[k] + at * sizes_[k] : stages[k];
        if (!dense && (counts_[k] > 1 || at == begin)) stage(k, sources[k], at, run.count, stages[k]);
      }
      run.output = target + at * output_size_;
      loop_.function(run);
    }
  }

  void stage(std::size_t k, const std::byte* source, Index begin, Index length, std::byte* buffer) const {
    const Index size = sizes_[k];
    for_each_run(begin, begin + length, [&](const PerInput& offsets, Index at, Index count) {
      if (axes_[0].strides[k] == 0) {
        repeat_element(buffer + (at - begin) * size, source + offsets[k] * size, size, count);
      } else {
        move_bytes(buffer + (at - begin) * size, source + offsets[k] * size, count * size);
      }
    });
  }

  ElementLoop loop_;
  std::size_t input_count_;
  Index elements_, output_size_;
  PerInput sizes_{}, counts_{};
  /// Innermost first.
  std::vector<Axis> axes_;
  bool staged_ = false;
};

}  // namespace

Prepared map_elements(const NodeView& node, DType output, ElementLoop loop,
                      const std::vector<HostKernel>& work) {
  TensorType type{output, node.shape(0)};
  for (std::size_t k = 1; k < node.input_count(); ++k)
    type.shape = broadcast_shapes(type.shape, node.shape(k));
  require(type.shape.size() <= kMaxRank, "rank ", type.rank(), " is over the limit of ", kMaxRank);
  Prepared prepared{.outputs = {type}, .kernel = BroadcastKernel(node, type, loop)};
  for (const HostKernel kind : work) prepared.cost.push_back({kind, type.size()});
  return prepared;
}

void add_elementwise(Registry& registry, const char* name, std::size_t inputs,
                     Prepared (*prepare)(const NodeView&), Traits traits, const char* note) {
  traits.is_pointwise = true;
  registry.add({.name = name,
                .min_inputs = inputs,
                .max_inputs = inputs,
                .prepare = prepare,
                .note = note,
                .traits = std::move(traits)});
}

}  // namespace nnpa::ops
