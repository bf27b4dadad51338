// Mathematical functions of one input.
#include <cmath>

#include "nnpa/runtime/ops/elementwise/unary.hpp"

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

constexpr auto kSignOf = []<typename T>(T x) {
  return is_nan(x) ? x : static_cast<T>((x > 0) - is_negative(x));
};

}  // namespace

void register_math(Registry& registry) {
  using enum HostKernel;
  const auto add = [&](const char* name, Prepared (*prepare)(const NodeView&)) {
    add_elementwise(registry, name, 1, prepare);
  };
  add("Abs", on_any_number<arithmetic, [](auto x) { return magnitude(x); }>);
  add("Neg", on_any_number<arithmetic, [](auto x) { return negated(x); }>);
  add("Sign", on_any_number<arithmetic, kSignOf>);
  add("Reciprocal", prepare_reciprocal);
  add("Exp", with_kernel<Unary::exp, exp, [](auto x) { return std::exp(x); }>);
  add("Log", with_kernel<Unary::log, log, [](auto x) { return std::log(x); }>);
  add("Sqrt", with_kernel<Unary::sqrt, sqrt, [](auto x) { return std::sqrt(x); }>);
  add("Tanh", with_kernel<Unary::tanh, tanh, [](auto x) { return std::tanh(x); }>);
  add("Erf", with_kernel<Unary::erf, erf, [](auto x) { return std::erf(x); }>);
  // The host model has no rates for these, so each is priced as the function that it is most like.
  add("Ceil", with_libm<arithmetic, [](auto x) { return std::ceil(x); }>);
  add("Floor", with_libm<arithmetic, [](auto x) { return std::floor(x); }>);
  add("Round", with_libm<arithmetic, [](auto x) { return std::rint(x); }>);
  add("Expm1", with_libm<exp, [](auto x) { return std::expm1(x); }>);
  add("Log1p", with_libm<log, [](auto x) { return std::log1p(x); }>);
  add("Sin", with_libm<exp, [](auto x) { return std::sin(x); }>);
  add("Cos", with_libm<exp, [](auto x) { return std::cos(x); }>);
  add("Tan", with_libm<tanh, [](auto x) { return std::tan(x); }>);
  add("Asin", with_libm<erf, [](auto x) { return std::asin(x); }>);
  add("Acos", with_libm<erf, [](auto x) { return std::acos(x); }>);
  add("Atan", with_libm<erf, [](auto x) { return std::atan(x); }>);
  add("Sinh", with_libm<tanh, [](auto x) { return std::sinh(x); }>);
  add("Cosh", with_libm<tanh, [](auto x) { return std::cosh(x); }>);
  add("Asinh", with_libm<pow, [](auto x) { return std::asinh(x); }>);
  add("Acosh", with_libm<pow, [](auto x) { return std::acosh(x); }>);
  add("Atanh", with_libm<pow, [](auto x) { return std::atanh(x); }>);
}

}  // namespace nnpa::ops
