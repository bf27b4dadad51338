#include "nnpa/runtime/ops/support/movement.hpp"

#include "nnpa/runtime/ops/support/numeric.hpp"
#include "nnpa/sim/kernels/copy.hpp"

namespace nnpa::ops {

AroundAxis::AroundAxis(const Shape& shape, std::int64_t axis)
    : outer(size_between(shape, 0, axis)),
      length(shape[axis]),
      inner(size_between(shape, axis + 1, std::ssize(shape))) {}

Index size_between(const Shape& shape, std::int64_t begin, std::int64_t end) {
  return element_count(std::span(shape).subspan(begin, end - begin));
}

Prepared as_view(const NodeView& node, Shape shape) {
  return {.outputs = {{node.dtype(0), std::move(shape)}}};
}

Prepared as_strided_read(const NodeView& node, Shape output, const Shape& walk, const Shape& strides,
                         Index offset) {
  const Index elements = element_count(output);
  Index run = 1;
  for (std::size_t i = elements > 0 ? walk.size() : 0; i-- > 0; run *= walk[i]) {
    if (walk[i] != 1 && strides[i] != run) break;
  }
  if (elements == node.type(0).size() && run >= elements) return as_view(node, std::move(output));

  // Repeating one element is as quick as copying.
  if (!walk.empty() && strides.back() == 0) run = std::max(run, walk.back());
  const auto size = static_cast<Index>(element_size(node.dtype(0)));
  return {.outputs = {{node.dtype(0), std::move(output)}},
          .kernel =
              [=, dense = elements > 0 ? dense_strides(walk) : Shape()](const KernelArgs& args) {
                kernels::strided_copy(walk, size, args.in<std::byte>(0) + offset * size, strides,
                                      args.out<std::byte>(), dense);
              },
          .cost = {movement_cost(node.dtype(0), elements, run)}};
}

Cost movement_cost(DType dtype, Index elements, Index run) {
  constexpr Index kVectorBytes = 16;
  const auto size = static_cast<Index>(element_size(dtype));
  return run * size >= kVectorBytes ? Cost{HostKernel::copy, elements * size}
                                    : Cost{HostKernel::gather, elements};
}

void repeat_element(std::byte* target, const std::byte* element, Index size, Index count) {
  dispatch_size(size, [&]<typename Word>(Word word) {
    std::memcpy(&word, element, sizeof word);
    auto* words = reinterpret_cast<Word*>(target);
#pragma omp simd
    for (Index i = 0; i < count; ++i) words[i] = word;
  });
}

}  // namespace nnpa::ops
