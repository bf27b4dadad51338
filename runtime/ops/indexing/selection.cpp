// NonZero, Compress and Unique: the data decides the shapes of their outputs.
#include "nnpa/runtime/graph/memory_limit.hpp"
#include "nnpa/runtime/ops/indexing/sort_keys.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"
#include "nnpa/runtime/ops/support/movement.hpp"

namespace nnpa::ops {
namespace {

Ints nonzero_positions(const Tensor& tensor) {
  MemoryLimit::check(tensor.size() * sizeof(Index), "a list of positions");
  Ints positions;
  dispatch_number(bool_as_byte(tensor.dtype()), [&]<typename T>(T) {
    const T* x = tensor.data<T>();
    for (Index i = 0; i < tensor.size(); ++i) {
      if (x[i] != 0) positions.push_back(i);
    }
  });
  return positions;
}

Evaluated evaluate_non_zero(const NodeView& node) {
  const Tensor& input = node.value(0);
  Ints positions = nonzero_positions(input);
  const Index count = std::ssize(positions);
  Tensor output({DType::int64, {input.rank(), count}});
  for (std::int64_t axis = input.rank(); axis-- > 0;) {
    for (Index i = 0; i < count; ++i) {
      output.data<Index>()[axis * count + i] = positions[i] % input.shape()[axis];
      positions[i] /= input.shape()[axis];
    }
  }
  return {{output}, {{HostKernel::scalar, input.size() + output.size()}}};
}

// Each string's place among the sorted strings.
Tensor string_ranks(const Tensor& tensor) {
  const Strings words = tensor.strings();
  Strings sorted = words;
  std::ranges::sort(sorted);
  Tensor ranks({DType::int64, tensor.shape()});
  std::ranges::transform(words, ranks.data<Index>(), [&](const std::string& word) {
    return std::ranges::lower_bound(sorted, word) - sorted.begin();
  });
  return ranks;
}

// Input 0 as slices along the attribute `axis`. Without one, each element is a slice.
struct AxisSlices {
  explicit AxisSlices(const NodeView& node)
      : data(node.attributes().has("axis") ? node.value(0) : node.value(0).reshaped({node.value(0).size()})),
        axis(normalize_axis(node.attributes().integer("axis", 0), data.rank())),
        around(data.shape(), axis) {}

  Tensor take(const Ints& positions) const {
    TensorType type = data.type();
    type.shape[axis] = std::ssize(positions);
    Tensor taken(type);
    const Index bytes = around.inner * element_size(type.dtype);
    std::byte* target = taken.bytes();
    for (Index outer = 0; taken.size() > 0 && outer < around.outer; ++outer) {
      for (const Index position : positions) {
        move_bytes(target, data.bytes() + (outer * around.length + position) * bytes, bytes);
        target += bytes;
      }
    }
    return taken;
  }

  /// Slice by slice.
  std::vector<std::uint64_t> keys() const {
    MemoryLimit::check(std::max(data.size(), around.length) * sizeof(Index), "a list of sort keys");
    std::vector<std::uint64_t> result(data.size());
    const Tensor numbers = data.dtype() == DType::string ? string_ranks(data) : data;
    dispatch_number(bool_as_byte(numbers.dtype()), [&]<typename T>(T) {
      for (Index i = 0; i < data.size(); ++i) {
        const Index block = i / around.inner, outer = block / around.length, slice = block % around.length;
        result[(slice * around.outer + outer) * around.inner + i % around.inner] =
            sort_key(numbers.data<T>()[i]);
      }
    });
    return result;
  }

  Tensor data;
  std::int64_t axis;
  AroundAxis around;
};

Evaluated evaluate_compress(const NodeView& node) {
  check_type(node, 1, DType::boolean);
  const AxisSlices slices(node);
  const Ints positions = nonzero_positions(node.value(1));
  require(positions.empty() || positions.back() < slices.around.length, "the condition selects beyond the ",
          slices.around.length, " elements of the axis");
  const Tensor output = slices.take(positions);
  return {{output},
          {{HostKernel::scalar, node.type(1).size()},
           movement_cost(output.dtype(), output.size(), slices.around.inner)}};
}

Evaluated evaluate_unique(const NodeView& node) {
  const AxisSlices slices(node);
  const Index count = slices.around.length, width = slices.around.outer * slices.around.inner;
  const std::vector<std::uint64_t> keys = slices.keys();
  const auto before = [&](Index a, Index b) {
    const std::uint64_t *left = keys.data() + a * width, *right = keys.data() + b * width;
    return std::lexicographical_compare(left, left + width, right, right + width);
  };
  Ints order = all_axes(count);
  std::sort(order.begin(), order.end(),
            [&](Index a, Index b) { return a < b ? !before(b, a) : before(a, b); });

  // Each slice's leader is the first that equals it.
  Ints leaders, leader_of(count);
  for (const Index slice : order) {
    if (leaders.empty() || before(leaders.back(), slice)) leaders.push_back(slice);
    leader_of[slice] = leaders.back();
  }
  if (!node.attributes().flag("sorted", true)) std::sort(leaders.begin(), leaders.end());

  Ints group_of_leader(count), inverse, counts(leaders.size());
  for (std::size_t group = 0; group < leaders.size(); ++group) group_of_leader[leaders[group]] = group;
  for (const Index leader : leader_of) ++counts[inverse.emplace_back(group_of_leader[leader])];
  const auto list = [](const Ints& values) { return Tensor::of({std::ssize(values)}, values); };
  return {{slices.take(leaders), list(leaders), list(inverse), list(counts)},
          {{HostKernel::scalar,
            slices.data.size() + count * static_cast<Index>(std::bit_width<std::uint64_t>(count))}}};
}

}  // namespace

void register_selection(Registry& registry) {
  registry.add(
      {.name = "NonZero", .evaluate = evaluate_non_zero, .traits = {.numerics = {.exact_inputs = {0}}}});
  registry.add({.name = "Compress",
                .min_inputs = 2,
                .max_inputs = 2,
                .evaluate = evaluate_compress,
                .traits = {.numerics = {Reach::element}},
                .known_attributes = {"axis"}});
  registry.add({.name = "Unique",
                .evaluate = evaluate_unique,
                .traits = {.numerics = {.exact_inputs = {0}}},
                .known_attributes = {"axis", "sorted"}});
}

}  // namespace nnpa::ops
