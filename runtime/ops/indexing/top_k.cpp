// TopK. The results are always sorted, and of equal elements the first comes first.
#include "nnpa/runtime/ops/indexing/sort_keys.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"
#include "nnpa/runtime/ops/support/movement.hpp"

namespace nnpa::ops {
namespace {

/// A key and a position. The least are the best.
using Contender = std::pair<std::uint64_t, Index>;

struct TopKLine {
  Index length, stride, k;
  /// All ones to find the largest.
  std::uint64_t flip;

  Index capacity() const { return std::min(length, 2 * k + 64); }
};

// Moves the best k to the front, and returns the key that a later element has to beat.
std::uint64_t keep_best(Contender* contenders, Index count, Index k) {
  std::nth_element(contenders, contenders + k - 1, contenders + count);
  return contenders[k - 1].first;
}

// Collects elements that beat the k-th best so far, and thins them out whenever the buffer fills.
template <typename T>
Index collect_contenders(const std::byte* first, const TopKLine& line, Contender* contenders) {
  const T* x = reinterpret_cast<const T*>(first);
  const Index capacity = line.capacity(), length = line.length, stride = line.stride;
  const std::uint64_t flip = line.flip;
  std::uint64_t bar = 0;
  Index count = 0;
  for (Index i = 0; i < length; ++i) {
    const std::uint64_t key = sort_key(x[i * stride]) ^ flip;
    if (i > capacity && key >= bar) continue;
    if (count == capacity) {
      bar = keep_best(contenders, count, line.k);
      count = line.k;
    }
    contenders[count++] = {key, i};
  }
  return count;
}

Prepared prepare_top_k(const NodeView& node) {
  const TensorType& input = node.type(0);
  const std::int64_t axis = normalize_axis(node.attributes().integer("axis", -1), input.rank());
  const AroundAxis around(input.shape, axis);
  const Index k = node.opset() < 10 ? node.attributes().integer("k") : single_integer(node, 1);
  require(k >= 0 && k <= around.length, "k is ", k, ", but axis ", axis, " has ", around.length, " elements");
  Shape shape = input.shape;
  shape[axis] = k;

  const TopKLine line{around.length, around.inner, k,
                      node.attributes().flag("largest", true) ? UINT64_MAX : 0};
  const auto collect = dispatch_number(input.dtype, []<typename T>(T) { return &collect_contenders<T>; });
  const Index lines = around.outer * around.inner, size = element_size(input.dtype);
  // Each share of the lines has a buffer of its own.
  const Index shares = std::clamp<Index>(lines / grain_for(around.length), 1, 64);
  const auto select = [=](const KernelArgs& args, Index number, Contender* contenders) {
    const Index outer = number / around.inner, inner = number % around.inner;
    const std::byte* x = args.in<std::byte>(0) + (outer * around.length * around.inner + inner) * size;
    keep_best(contenders, collect(x, line, contenders), k);
    std::sort(contenders, contenders + k);
    for (Index rank = 0; rank < k; ++rank) {
      const Index at = (outer * k + rank) * around.inner + inner, position = contenders[rank].second;
      move_bytes(args.out<std::byte>(0) + at * size, x + position * around.inner * size, size);
      args.out<Index>(1)[at] = position;
    }
  };
  const auto kernel = [=](const KernelArgs& args) {
    kernels::parallel_for(shares, 1, [&](Index begin, Index end) {
      Contender* contenders = reinterpret_cast<Contender*>(args.scratch) + begin * line.capacity();
      for (Index i = lines * begin / shares; i < lines * end / shares; ++i) select(args, i, contenders);
    });
  };
  const Index comparisons = input.size() + lines * k * static_cast<Index>(std::bit_width<std::uint64_t>(k));
  return {.outputs = {{input.dtype, shape}, {DType::int64, shape}},
          .kernel = kernel,
          .cost = {{HostKernel::scalar, comparisons}},
          .scratch_bytes = shares * line.capacity() * sizeof(Contender)};
}

}  // namespace

void register_top_k(Registry& registry) {
  registry.add({.name = "TopK",
                .max_inputs = 2,
                .value_inputs = {1},
                .prepare = prepare_top_k,
                .traits = {.numerics = {Reach::element}},
                .known_attributes = {"sorted"}});
}

}  // namespace nnpa::ops
