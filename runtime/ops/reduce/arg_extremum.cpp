// ArgMax and ArgMin. As in numpy, NaN beats every number.
#include "nnpa/runtime/ops/support/movement.hpp"
#include "nnpa/runtime/ops/support/numeric.hpp"

namespace nnpa::ops {
namespace {

// The position of the first best of `length` elements that lie `stride` apart.
template <typename T, bool kLargest>
Index first_best(const std::byte* line, Index length, Index stride) {
  const T* x = reinterpret_cast<const T*>(line);
  T best = *x;
  Index found = 0;
  for (Index i = 0; i < length; ++i) {
    const T value = x[i * stride];
    if (kLargest ? value <= best : value >= best) [[likely]]
      continue;
    if (is_nan(value)) return i;
    best = value;
    found = i;
  }
  return found;
}

Prepared prepare_arg_extremum(const NodeView& node) {
  const TensorType& input = node.type(0);
  const std::int64_t axis = normalize_axis(node.attributes().integer("axis", 0), input.rank());
  const AroundAxis around(input.shape, axis);
  TensorType output{DType::int64, input.shape};
  output.shape[axis] = 1;
  if (!node.attributes().flag("keepdims", true)) output.shape.erase(output.shape.begin() + axis);
  require(around.length > 0 || output.size() == 0, "axis ", axis, " of ", input.shape, " is empty");

  const bool largest = node.op() == "ArgMax", backwards = node.attributes().flag("select_last_index");
  const auto search = dispatch_number(
      input.dtype, [&]<typename T>(T) { return largest ? &first_best<T, true> : &first_best<T, false>; });
  const Index size = element_size(input.dtype);
  const auto kernel = [=](const KernelArgs& args) {
    const Index inner = around.inner, start = backwards ? around.length - 1 : 0, step = backwards ? -1 : 1;
    const auto* x = args.in<std::byte>(0);
    auto* y = args.out<std::int64_t>();
    kernels::parallel_for(around.outer * inner, grain_for(around.length), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const Index first = (i / inner * around.length + start) * inner + i % inner;
        y[i] = start + step * search(x + first * size, around.length, step * inner);
      }
    });
  };
  return {.outputs = {output}, .kernel = kernel, .cost = {{HostKernel::reduce, 2 * input.size()}}};
}

}  // namespace

void register_arg_extremum(Registry& registry) {
  for (const char* name : {"ArgMax", "ArgMin"}) registry.add({.name = name, .prepare = prepare_arg_extremum});
}

}  // namespace nnpa::ops
