// The one driver of element-wise operators: it broadcasts and threads, and leaves them a loop over a dense
// run.
#pragma once

#include <array>

#include "nnpa/runtime/ops/support/movement.hpp"
#include "nnpa/runtime/ops/support/wide_vectors.hpp"

namespace nnpa::ops {

inline constexpr std::size_t kMaxElementInputs = 3;

/// Consecutive output elements, and the input elements that go with them.
struct ElementRun {
  std::array<const void*, kMaxElementInputs> inputs{};
  /// The input has one element for the whole run. Set only for a loop that takes repeats.
  std::array<bool, kMaxElementInputs> repeats{};
  void* output = nullptr;
  Index count = 0;
  float alpha = 0, beta = 0;

  template <typename T>
  const T* in(std::size_t input) const {
    return static_cast<const T*>(inputs[input]);
  }
  template <typename T>
  T* out() const {
    return static_cast<T*>(output);
  }
};

using RunFunction = void (*)(const ElementRun&);

struct ElementLoop {
  RunFunction function = nullptr;
  bool takes_repeats = false;
  /// The operator's attributes, handed on to each run.
  float alpha = 0, beta = 0;
};

/// Applies `loop` to all the node's inputs, broadcast together. Each of `work` is charged once an element.
Prepared map_elements(const NodeView& node, DType output, ElementLoop loop,
                      const std::vector<HostKernel>& work);

/// Vector code takes long to compile, so only the types of large tensors get it: fp32, int32, and bytes for
/// masks.
template <typename T>
inline constexpr bool kWorthVectors =
    std::is_same_v<T, float> || std::is_same_v<T, std::int32_t> || std::is_same_v<T, std::uint8_t>;

template <bool kVectors, typename Body>
[[gnu::always_inline]] inline void for_each_element(Index count, Body body) {
  if constexpr (kVectors) {
    with_wide_vectors([=] {
#pragma omp simd
      for (Index i = 0; i < count; ++i) body(i);
    });
  } else {
    for (Index i = 0; i < count; ++i) body(i);
  }
}

/// y = Function(x), or Function(x, alpha, beta) if it takes those.
template <typename In, typename Out, typename Function, bool kVectors = kWorthVectors<In>>
void map_one(const ElementRun& run) {
  const In* x = run.in<In>(0);
  Out* y = run.out<Out>();
  if constexpr (std::is_invocable_v<Function, In>) {
    for_each_element<kVectors>(run.count, [=](Index i) { y[i] = Function{}(x[i]); });
  } else {
    const In alpha = run.alpha, beta = run.beta;
    for_each_element<kVectors>(run.count, [=](Index i) { y[i] = Function{}(x[i], alpha, beta); });
  }
}

/// y = Function(a, b).
template <typename In, typename Out, typename Function, bool kVectors = kWorthVectors<In>>
void map_two(const ElementRun& run) {
  const In *a = run.in<In>(0), *b = run.in<In>(1);
  Out* y = run.out<Out>();
  for_each_element<kVectors>(run.count, [=](Index i) { y[i] = Function{}(a[i], b[i]); });
}

/// The traits of arithmetic on each element by itself.
inline Traits pointwise(Hazard hazard = Hazard::none) { return {.numerics = {Reach::element, hazard}}; }

/// Registers an operator that has a fixed number of inputs and needs nothing but `prepare`.
void add_elementwise(Registry& registry, const char* name, std::size_t inputs,
                     Prepared (*prepare)(const NodeView&), Traits traits = {}, const char* note = "");

}  // namespace nnpa::ops
