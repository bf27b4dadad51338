// Mathematical functions of one input.
#include <cmath>
#include <numbers>

#include "nnpa/runtime/ops/elementwise/unary.hpp"
#include "nnpa/sim/kernels/quantize.hpp"

namespace nnpa::ops {
namespace {

using kernels::Unary;

template <Unary kOp, HostKernel kWork, auto kFunction>
Prepared with_kernel(const NodeView& node) {
  return map_floats<decltype(kFunction)>(node, {kWork}, unary_fp32<kOp>);
}

template <HostKernel kWork, auto kFunction>
Prepared with_libm(const NodeView& node) {
  return map_floats<decltype(kFunction)>(node, {kWork});
}

template <HostKernel kWork, auto kFunction>
Prepared on_any_number(const NodeView& node) {
  const RunFunction loop = dispatch_number(node.dtype(0), []<typename T>(T) -> RunFunction {
    return map_one<T, T, decltype(kFunction), std::is_same_v<T, float>>;
  });
  return map_elements(node, node.dtype(0), {loop}, {kWork});
}

Prepared prepare_reciprocal(const NodeView& node) {
  const RunFunction fp32 = [](const ElementRun& run) {
    kernels::binary(kernels::Binary::div, 1.0F, run.in<float>(0), run.out<float>(), run.count);
  };
  return map_floats<decltype([](auto x) { return 1 / x; })>(node, {HostKernel::divide}, fp32);
}

// To nearest, ties to even. Baseline x86-64 has no instruction for it, but adding 2^23 leaves no fraction.
inline float nearest_whole(float x) {
  const float size = std::abs(x);
  return std::copysign(size < 0x1p23F ? size + 0x1p23F - 0x1p23F : size, x);
}

inline float whole_below(float x) {
  const float nearest = nearest_whole(x);
  return nearest > x ? nearest - 1 : nearest;
}

template <auto kFunction, auto kFp32>
Prepared prepare_rounding(const NodeView& node) {
  return map_floats<decltype(kFunction)>(node, {HostKernel::arithmetic},
                                         map_one<float, float, decltype(kFp32)>);
}

// Takes off the nearest zero of the function, in double precision, and sums the sine's Taylor series on the
// rest.
template <bool kCosine>
void sine_fp32(const ElementRun& run) {
  constexpr float kLargest = 1e5F, kShift = kCosine ? 0.5F : 0;
  const float* x = run.in<float>(0);
  float* y = run.out<float>();
  for_each_element<true>(run.count, [=](Index i) {
    const bool within = std::abs(x[i]) <= kLargest;
    const float angle = within ? x[i] : 0,
                turns = nearest_whole(angle * std::numbers::inv_pi_v<float> + kShift);
    const auto rest = static_cast<float>(angle - (turns - kShift + 0.0) * std::numbers::pi);
    const float s = rest * rest, high = 1 / 362880.0F + s * (-1 / 39916800.0F + s * (1 / 6227020800.0F));
    const float sine = rest * (1 + s * (-1 / 6.0F + s * (1 / 120.0F + s * (-1 / 5040.0F + s * high))));
    const float bounded = std::min(std::max(sine, -1.0F), 1.0F);
    y[i] = (static_cast<int>(turns) & 1) != 0 ? -bounded : bounded;
  });
  const kernels::ValueRange range = kernels::value_range(x, run.count);
  const bool beyond = range.has_nan || range.min < -kLargest || range.max > kLargest;
  for (Index i = 0; beyond && i < run.count; ++i) {
    if (!(std::abs(x[i]) <= kLargest)) y[i] = kCosine ? std::cos(x[i]) : std::sin(x[i]);
  }
}

template <bool kCosine>
Prepared prepare_sine(const NodeView& node) {
  return map_floats<decltype([](auto x) { return kCosine ? std::cos(x) : std::sin(x); })>(
      node, {HostKernel::exp}, sine_fp32<kCosine>);
}

constexpr auto kSignOf = []<typename T>(T x) {
  return is_nan(x) ? x : static_cast<T>((x > 0) - is_negative(x));
};

}  // namespace

void register_math(Registry& registry) {
  using enum HostKernel;
  const auto add = [&](const char* name, Prepared (*prepare)(const NodeView&),
                       const Traits& traits = pointwise()) {
    add_elementwise(registry, name, 1, prepare, traits);
  };
  const Traits singular{.numerics = {.reach = Reach::element, .singular_input = 0}};
  const Traits squashes = pointwise(Hazard::squashes);
  const Traits steps{.numerics = {.reach = Reach::element, .exact_inputs = {0}}};
  const Traits periodic{
      .numerics = {.reach = Reach::element, .hazard = Hazard::repeats, .exact_inputs = {0}}};
  add("Abs", on_any_number<arithmetic, [](auto x) { return magnitude(x); }>);
  add_elementwise(registry, "Neg", 1, on_any_number<arithmetic, [](auto x) { return negated(x); }>,
                  {.masks = MaskFlow::carries, .numerics = {Reach::element}});
  add("Sign", on_any_number<arithmetic, kSignOf>, {});
  add("Reciprocal", prepare_reciprocal, singular);
  add("Exp", with_kernel<Unary::exp, exp, [](auto x) { return std::exp(x); }>, squashes);
  add("Log", with_kernel<Unary::log, log, [](auto x) { return std::log(x); }>, singular);
  add("Sqrt", with_kernel<Unary::sqrt, sqrt, [](auto x) { return std::sqrt(x); }>, singular);
  add("Tanh", with_kernel<Unary::tanh, tanh, [](auto x) { return std::tanh(x); }>, squashes);
  add("Erf", with_kernel<Unary::erf, erf, [](auto x) { return std::erf(x); }>, squashes);
  add("Round",
      prepare_rounding<[](auto x) { return std::rint(x); }, [](float x) { return nearest_whole(x); }>, steps);
  add("Floor", prepare_rounding<[](auto x) { return std::floor(x); }, [](float x) { return whole_below(x); }>,
      steps);
  add("Ceil", prepare_rounding<[](auto x) { return std::ceil(x); }, [](float x) { return -whole_below(-x); }>,
      steps);
  // The host model has no rates for these, so each is priced as the function that it is most like.
  add("Expm1", with_libm<exp, [](auto x) { return std::expm1(x); }>);
  add("Log1p", with_libm<log, [](auto x) { return std::log1p(x); }>, singular);
  add("Sin", prepare_sine<false>, periodic);
  add("Cos", prepare_sine<true>, periodic);
  add("Tan", with_libm<tanh, [](auto x) { return std::tan(x); }>, periodic);
  add("Asin", with_kernel<Unary::asin, erf, [](auto x) { return std::asin(x); }>, singular);
  add("Acos", with_kernel<Unary::acos, erf, [](auto x) { return std::acos(x); }>, singular);
  add("Atan", with_kernel<Unary::atan, erf, [](auto x) { return std::atan(x); }>);
  add("Sinh", with_libm<tanh, [](auto x) { return std::sinh(x); }>);
  add("Cosh", with_libm<tanh, [](auto x) { return std::cosh(x); }>);
  add("Asinh", with_libm<pow, [](auto x) { return std::asinh(x); }>);
  add("Acosh", with_libm<pow, [](auto x) { return std::acosh(x); }>, singular);
  add("Atanh", with_libm<pow, [](auto x) { return std::atanh(x); }>, singular);
}

}  // namespace nnpa::ops
