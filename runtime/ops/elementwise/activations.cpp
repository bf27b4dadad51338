// Activation functions, and Clip.
#include <cmath>
#include <numbers>

#include "nnpa/runtime/ops/elementwise/unary.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"

namespace nnpa::ops {
namespace {

using kernels::Unary;

template <typename T>
T logistic_of(T x) {
  return 1 / (1 + std::exp(-x));
}

template <typename T>
T softplus_of(T x) {
  return Larger{}(x, T{0}) + std::log1p(std::exp(-std::abs(x)));
}

template <typename T>
T hard_sigmoid_of(T x, T alpha, T beta) {
  return Smaller{}(Larger{}(x * alpha + beta, T{0}), T{1});
}

void hard_sigmoid_fp32(const ElementRun& run) {
  kernels::affine(run.in<float>(0), run.alpha, run.beta, {0, 1}, run.out<float>(), run.count);
}

// y = kOp(x kScaling alpha)
template <kernels::Binary kScaling, Unary kOp>
void scaled_unary_fp32(const ElementRun& run) {
  kernels::binary(kScaling, run.in<float>(0), run.alpha, run.out<float>(), run.count);
  kernels::unary(kOp, run.out<float>(), run.out<float>(), run.count);
}

constexpr Index kActivationPiece = 2048;

// With e = exp(-|x|), it is max(x, 0) + log(1 + e), plus what rounding 1 + e lost.
void softplus_fp32(const ElementRun& run) {
  float buffer[kActivationPiece];
  float* e = buffer;
  for (Index at = 0; at < run.count; at += kActivationPiece) {
    const float* x = run.in<float>(0) + at;
    float* y = run.out<float>() + at;
    const Index count = std::min(kActivationPiece, run.count - at);
    for_each_element<true>(count, [=](Index i) { y[i] = -std::abs(x[i]); });
    kernels::unary(Unary::exp, y, e, count);
    kernels::binary(kernels::Binary::add, e, 1.0F, y, count);
    kernels::unary(Unary::log, y, y, count);
    for_each_element<true>(count, [=](Index i) { y[i] += std::max(x[i], 0.0F) + (e[i] - (e[i] + 1 - 1)); });
  }
}

// Runs `kFirst`, then y = Function(x, y, alpha, beta), in pieces that stay in the cache between the two.
template <RunFunction kFirst, typename Function>
void in_two_passes(const ElementRun& run) {
  const float alpha = run.alpha, beta = run.beta;
  for (Index at = 0; at < run.count; at += kActivationPiece) {
    const float* x = run.in<float>(0) + at;
    float* y = run.out<float>() + at;
    const Index count = std::min(kActivationPiece, run.count - at);
    kFirst({.inputs = {x}, .output = y, .count = count, .alpha = alpha, .beta = beta});
    for_each_element<true>(count, [=](Index i) { y[i] = Function{}(x[i], y[i], alpha, beta); });
  }
}

using GateInput = decltype([](float x, float gate, float, float) { return x * gate; });

// Of x and e = exp(x): scale * (x > 0 ? x : alpha * (e - 1)), without a branch.
using SeluFromExp = decltype([](float x, float e, float alpha, float scale) {
  return scale * (std::max(x, 0.0F) + alpha * std::min(e - 1, 0.0F));
});

using CeluFromExp =
    decltype([](float x, float e, float alpha, float) { return x > 0 ? x : alpha * (e - 1); });

// Of x and e = exp(x): tanh(log(1 + e)) is n / (n + 2) with n = e * (e + 2), and 1 before n overflows.
using MishFromExp = decltype([](float x, float e, float, float) {
  const float bounded = std::min(e, 1e9F), n = bounded * (bounded + 2);
  return x * (n / (n + 2));
});

Prepared prepare_relu(const NodeView& node) {
  RunFunction loop = dispatch_number(node.dtype(0), []<typename T>(T) -> RunFunction {
    return map_one<T, T, decltype([](T x) { return Larger{}(x, T{0}); }), false>;
  });
  if (node.dtype(0) == DType::float32)
    loop = [](const ElementRun& run) {
      kernels::clamp(run.in<float>(0), {.low = 0}, run.out<float>(), run.count);
    };
  return map_elements(node, node.dtype(0), {loop}, {HostKernel::arithmetic});
}

Prepared prepare_leaky_relu(const NodeView& node) {
  const RunFunction fp32 = [](const ElementRun& run) {
    kernels::leaky_relu(run.in<float>(0), run.alpha, {}, run.out<float>(), run.count);
  };
  return map_floats<decltype([](auto x, auto alpha, auto) { return x < 0 ? x * alpha : x; })>(
      node, {HostKernel::arithmetic}, fp32, node.attributes().real("alpha", 0.01F));
}

template <typename T>
void prelu_loop(const ElementRun& run) {
  const T *x = run.in<T>(0), *slope = run.in<T>(1);
  T* y = run.out<T>();
  if constexpr (std::is_same_v<T, float>) {
    if (run.repeats[1]) return kernels::leaky_relu(x, *slope, {}, y, run.count);
  }
  for_each_element<kWorthVectors<T>>(run.count, [=](Index i) {
    const T factor = slope[i];
    y[i] = Times{}(x[i], is_negative(x[i]) ? factor : T{1});
  });
}

Prepared prepare_prelu(const NodeView& node) {
  check_same_type(node, 0, 1);
  require(element_count(broadcast_shapes(node.shape(0), node.shape(1))) == node.type(0).size(), "the slope ",
          node.shape(1), " does not broadcast to ", node.shape(0));
  const RunFunction loop =
      dispatch_number(node.dtype(0), []<typename T>(T) -> RunFunction { return prelu_loop<T>; });
  return map_elements(node, node.dtype(0), {loop, node.dtype(0) == DType::float32}, {HostKernel::arithmetic});
}

Prepared prepare_sigmoid(const NodeView& node) {
  return map_floats<decltype([](auto x) { return logistic_of(x); })>(node, {HostKernel::sigmoid},
                                                                     unary_fp32<Unary::sigmoid>);
}

Prepared prepare_swish(const NodeView& node) {
  return map_floats<decltype([](auto x, auto alpha, auto) { return x * logistic_of(alpha * x); })>(
      node, {HostKernel::sigmoid, HostKernel::arithmetic},
      in_two_passes<scaled_unary_fp32<kernels::Binary::mul, Unary::sigmoid>, GateInput>,
      node.attributes().real("alpha", 1));
}

Prepared prepare_hard_sigmoid(const NodeView& node) {
  return map_floats<decltype([](auto x, auto alpha, auto beta) { return hard_sigmoid_of(x, alpha, beta); })>(
      node, {HostKernel::arithmetic}, hard_sigmoid_fp32, node.attributes().real("alpha", 0.2F),
      node.attributes().real("beta", 0.5F));
}

Prepared prepare_hard_swish(const NodeView& node) {
  return map_floats<decltype([]<typename T>(T x) { return x * hard_sigmoid_of<T>(x, 1.0 / 6, 0.5); })>(
      node, {HostKernel::arithmetic, HostKernel::arithmetic}, in_two_passes<hard_sigmoid_fp32, GateInput>,
      1.0F / 6, 0.5F);
}

Prepared prepare_gelu(const NodeView& node) {
  using Exact = decltype([](double x) { return 0.5 * x * std::erfc(-x / std::numbers::sqrt2); });
  using Approximate = decltype([](double x) {
    return 0.5 * x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
  });
  if (attribute_choice(node, "approximate", {"none", "tanh"}) == 0)
    return map_floats<Exact>(node, {HostKernel::erf, HostKernel::arithmetic}, unary_fp32<Unary::gelu_erf>);
  return map_floats<Approximate>(node, {HostKernel::tanh, HostKernel::arithmetic},
                                 unary_fp32<Unary::gelu_tanh>);
}

Prepared map_selu(const NodeView& node, float alpha, float scale) {
  return map_floats<decltype([](auto x, auto a, auto s) { return s * (x > 0 ? x : a * std::expm1(x)); })>(
      node, {HostKernel::exp, HostKernel::arithmetic}, in_two_passes<unary_fp32<Unary::exp>, SeluFromExp>,
      alpha, scale);
}

Prepared prepare_elu(const NodeView& node) { return map_selu(node, node.attributes().real("alpha", 1), 1); }

Prepared prepare_selu(const NodeView& node) {
  return map_selu(node, node.attributes().real("alpha", 1.67326319F),
                  node.attributes().real("gamma", 1.05070102F));
}

Prepared prepare_celu(const NodeView& node) {
  return map_floats<decltype([](auto x, auto alpha, auto) {
    return x > 0 ? x : alpha * std::expm1(x / alpha);
  })>(node, {HostKernel::exp, HostKernel::divide},
      in_two_passes<scaled_unary_fp32<kernels::Binary::div, Unary::exp>, CeluFromExp>,
      node.attributes().real("alpha", 1));
}

Prepared prepare_softplus(const NodeView& node) {
  return map_floats<decltype([](auto x) { return softplus_of(x); })>(node, {HostKernel::exp, HostKernel::log},
                                                                     softplus_fp32);
}

Prepared prepare_mish(const NodeView& node) {
  return map_floats<decltype([](auto x) { return x * std::tanh(softplus_of(x)); })>(
      node, {HostKernel::exp, HostKernel::divide}, in_two_passes<unary_fp32<Unary::exp>, MishFromExp>);
}

Prepared prepare_softsign(const NodeView& node) {
  using Softsign = decltype([](auto x) { return x / (1 + std::abs(x)); });
  return map_floats<Softsign>(node, {HostKernel::divide}, map_one<float, float, Softsign>);
}

Prepared prepare_thresholded_relu(const NodeView& node) {
  using Threshold = decltype([](auto x, auto alpha, auto) { return x > alpha ? x : 0; });
  return map_floats<Threshold>(node, {HostKernel::arithmetic}, map_one<float, float, Threshold>,
                               node.attributes().real("alpha", 1));
}

template <typename T>
void shrink_loop(const ElementRun& run) {
  using Real = std::conditional_t<std::is_floating_point_v<T>, T, double>;
  const Real limit = run.alpha, bias = run.beta;
  for (Index i = 0; i < run.count; ++i) {
    const auto x = static_cast<Real>(run.in<T>(0)[i]);
    run.out<T>()[i] = convert_number<T>(x < -limit ? x + bias : (x > limit ? x - bias : 0));
  }
}

Prepared prepare_shrink(const NodeView& node) {
  const RunFunction loop =
      dispatch_number(node.dtype(0), []<typename T>(T) -> RunFunction { return shrink_loop<T>; });
  return map_elements(node, node.dtype(0),
                      {loop, false, node.attributes().real("lambd", 0.5F), node.attributes().real("bias", 0)},
                      {HostKernel::arithmetic});
}

template <typename T>
void clip_elements(const KernelArgs& args, const std::optional<kernels::Clamp>& attributes) {
  using Limits = std::numeric_limits<T>;
  T low = attributes ? convert_number<T>(attributes->low) : Limits::lowest();
  T high = attributes ? convert_number<T>(attributes->high) : Limits::max();
  if (args.has(1)) low = *args.in<T>(1);
  if (args.has(2)) high = *args.in<T>(2);
  const T* x = args.in<T>(0);
  T* y = args.out<T>();
  const Index count = args.outputs[0].size();
  if constexpr (std::is_same_v<T, float>) {
    kernels::clamp(x, {low, high}, y, count);
  } else {
    for (Index i = 0; i < count; ++i) y[i] = std::min(std::max(x[i], low), high);
  }
}

Prepared prepare_clip(const NodeView& node) {
  for (const std::size_t input : {1, 2}) {
    if (node.has(input)) check_same_type(node, 0, input);
    check_single(node, input);
  }
  std::optional<kernels::Clamp> limits;
  constexpr float kLargest = std::numeric_limits<float>::max();
  if (node.opset() < 11)
    limits = {node.attributes().real("min", -kLargest), node.attributes().real("max", kLargest)};
  const auto clip = dispatch_number(node.dtype(0), []<typename T>(T) { return &clip_elements<T>; });
  return {.outputs = {node.type(0)},
          .kernel = [=](const KernelArgs& args) { clip(args, limits); },
          .cost = {{HostKernel::arithmetic, node.type(0).size()}}};
}

ValueIds expand_gated_unit(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const ValueId gate = builder.op(node.op() == "SwiGLU" ? "Swish" : "Gelu", {inputs[0]}, node.attributes());
  return {builder.op("Mul", {gate, inputs[1]})};
}

}  // namespace

void register_activations(Registry& registry) {
  add_elementwise(registry, "Relu", 1, prepare_relu, pointwise());
  add_elementwise(registry, "LeakyRelu", 1, prepare_leaky_relu, pointwise());
  add_elementwise(registry, "PRelu", 2, prepare_prelu, pointwise());
  add_elementwise(registry, "ThresholdedRelu", 1, prepare_thresholded_relu, pointwise());
  add_elementwise(registry, "Sigmoid", 1, prepare_sigmoid, pointwise(Hazard::squashes));
  add_elementwise(registry, "Swish", 1, prepare_swish, pointwise());
  add_elementwise(registry, "HardSigmoid", 1, prepare_hard_sigmoid, pointwise());
  add_elementwise(registry, "HardSwish", 1, prepare_hard_swish, pointwise());
  add_elementwise(registry, "Gelu", 1, prepare_gelu, pointwise());
  add_elementwise(registry, "Elu", 1, prepare_elu, pointwise());
  add_elementwise(registry, "Selu", 1, prepare_selu, pointwise());
  add_elementwise(registry, "Celu", 1, prepare_celu, pointwise());
  add_elementwise(registry, "Softplus", 1, prepare_softplus, pointwise(Hazard::squashes));
  add_elementwise(registry, "Softsign", 1, prepare_softsign, pointwise(Hazard::squashes));
  add_elementwise(registry, "Mish", 1, prepare_mish, pointwise());
  add_elementwise(registry, "Shrink", 1, prepare_shrink, pointwise());
  registry.add({.name = "Clip",
                .max_inputs = 3,
                .prepare = prepare_clip,
                .traits = {.flow = Flow::combines, .is_pointwise = true, .numerics = {Reach::element}}});
  for (const char* name : {"SwiGLU", "GeGLU"})
    registry.add(
        {.name = name, .min_inputs = 2, .max_inputs = 2, .expand = expand_gated_unit, .traits = pointwise()});
}

}  // namespace nnpa::ops
