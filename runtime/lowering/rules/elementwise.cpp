// Arithmetic and activations. They work in any tiling, so they keep the one that their operand arrives in.
#include <bit>
#include <cmath>

#include "nnpa/runtime/lowering/rules/rules.hpp"
#include "nnpa/runtime/passes/passes.hpp"
#include "nnpa/runtime/passes/patterns.hpp"

namespace nnpa::lowering {
namespace {

using isa::Function;
using isa::TensorView;

// Whether a value is a feature map, which the next convolution will want with its channels innermost.
bool is_feature_map(const Program& program, ValueId value) {
  constexpr int kLookBack = 8;
  for (int step = 0; step < kLookBack && program.shape(value).size() == 4; ++step) {
    const Op* op = program[value].producer;
    if (op == nullptr || op->is_view() || op->is("Transpose") || op->input(0) == kAbsent) return false;
    if (op->traits().makes_feature_map) return true;
    value = op->input(0);
  }
  return false;
}

Tiling output_tiling(const Lowering& node) {
  const Shape& shape = node.output_shape();
  for (std::size_t i = 0; i < node.op().inputs.size(); ++i) {
    if (node.has(i) && node.shape(i) == shape && node.producer_tiling(i)) return *node.producer_tiling(i);
  }
  return is_feature_map(node.program(), node.op().outputs[0]) ? tile_image(shape) : node.fresh_rows(shape);
}

// Tilings of the inputs that line their elements up with the output's, repeating those that broadcast.
std::optional<DeviceForm> aligned_with(const Lowering& node, const Tiling& tiling) {
  DeviceForm form{.outputs = {tiling}};
  for (std::size_t i = 0; i < node.op().inputs.size(); ++i) {
    const Shape& shape = node.output_shape();
    const auto input =
        node.shape(i) == shape ? tiling : restride(tiling, shape, broadcast_strides(node.shape(i), shape));
    if (!input || input->dims() != tiling.dims()) return std::nullopt;
    form.inputs.push_back(input);
  }
  return form;
}

template <typename Body>
DeviceForm unary_form(const Tiling& tiling, Body run) {
  return {.inputs = {tiling}, .outputs = {tiling}, .run = std::move(run)};
}

DeviceForm unary_form(const Lowering& node, Function function, const isa::Parameters& parameters = {}) {
  return unary_form(output_tiling(node),
                    [=](DeviceCall& call) { call.map(function, {call.in(0)}, call.out(), parameters); });
}

// x * scale + shift in one BATCHNORM, with rows as long as E1.
struct ScaleAndShift {
  WeightsHandle scale, shift;

  ScaleAndShift(WeightsHandle scale, WeightsHandle shift)
      : scale(std::move(scale)), shift(std::move(shift)) {}
  ScaleAndShift(Lowering& node, const Tiling& tiling, float by, float plus)
      : scale(node.filled(by, {1, 1, 1, tiling.dims().e1})),
        shift(node.filled(plus, {1, 1, 1, tiling.dims().e1})) {}

  void operator()(DeviceCall& call, const TensorView& x, const TensorView& y) const {
    call.map(Function::batchnorm, {x, call.weights(scale), call.weights(shift)}, y);
  }
  void operator()(DeviceCall& call) const { (*this)(call, call.in(0), call.out()); }
};

bool is_one_row(const Tiling& tiling) {
  return tiling.e3.stride == 0 && tiling.e2.stride == 0 &&
         std::ranges::all_of(tiling.stack, [](Run run) { return run.stride == 0; });
}

// Arithmetic with a constant that is the same in every row needs no full-size copy of it.
bool use_batchnorm(Lowering& node, Function function, DeviceForm& form) {
  const std::size_t fixed = node.is_constant(0) ? 0 : 1;
  const bool affine = function == Function::add || function == Function::sub || function == Function::mul ||
                      (function == Function::div && fixed == 1);
  if (!affine || !node.is_constant(fixed) || !is_one_row(*form.inputs[fixed])) return false;
  Program& program = node.program();
  ValueId constant = node.op().input(fixed);
  if (function == Function::div) constant = program.op("Reciprocal", {constant});
  if (function == Function::sub && fixed == 1) constant = program.op("Neg", {constant});
  const WeightsHandle row = node.weights(constant, {.e1 = form.inputs[fixed]->e1});
  const isa::Dims dims = row->spec().dims;
  const bool scales = function == Function::mul || function == Function::div;
  const float sign = function == Function::sub && fixed == 0 ? -1 : 1;
  const ScaleAndShift apply =
      scales ? ScaleAndShift(row, node.filled(0, dims)) : ScaleAndShift(node.filled(sign, dims), row);
  form.inputs[fixed].reset();
  form.run = [=](DeviceCall& call) { apply(call, call.in(1 - fixed), call.out()); };
  return true;
}

template <Function kFunction>
DeviceForm lower_arithmetic(Lowering& node) {
  const std::size_t count = node.op().inputs.size();
  need(count >= 2, "it has one operand");
  std::optional<DeviceForm> form = aligned_with(node, output_tiling(node));
  if (!form) {
    const Tiling matrices = tile_matrices(node.output_shape());
    form = aligned_with(node, cut_rows(matrices, node.max_rows(matrices.e1.extent)));
  }
  if (count == 2 && use_batchnorm(node, kFunction, form.value())) return *form;
  form.value().run = [count](DeviceCall& call) {
    TensorView so_far = call.in(0);
    for (std::size_t i = 1; i < count; ++i) {
      const TensorView next = i + 1 == count ? call.out() : call.scratch(call.out().dims);
      call.map(kFunction, {so_far, call.in(i)}, next);
      so_far = next;
    }
  };
  return *form;
}

template <Function kFunction>
DeviceForm lower_unary(Lowering& node) {
  return unary_form(node, kFunction);
}

DeviceForm lower_sqrt(Lowering& node) {
  node.need_function(Function::sqrt, "SQRT");
  return unary_form(node, Function::sqrt);
}

// The tanh form, as x * sigmoid(x * (a + b x^2)): unlike 1 + tanh, a sigmoid keeps its precision near zero.
DeviceForm gelu_from_sigmoid(Lowering& node) {
  constexpr float kLinear = 2 * 0.7978845608F;
  const Tiling tiling = output_tiling(node);
  return unary_form(tiling,
                    [slope = ScaleAndShift(node, tiling, kLinear * 0.044715F, kLinear)](DeviceCall& call) {
                      const TensorView a = call.scratch(call.out().dims);
                      const TensorView b = call.scratch(call.out().dims);
                      call.map(Function::mul, {call.in(0), call.in(0)}, a);
                      slope(call, a, b);
                      call.map(Function::mul, {call.in(0), b}, a);
                      call.map(Function::sigmoid, {a}, b);
                      call.map(Function::mul, {call.in(0), b}, call.out());
                    });
}

DeviceForm lower_gelu(Lowering& node) {
  const bool built_in = node.driver().capabilities().functions.contains(Function::gelu);
  DeviceForm form = built_in ? unary_form(node, Function::gelu) : gelu_from_sigmoid(node);
  if (node.attributes().string("approximate", "none") != "tanh")
    form.note = "the device's tanh GELU stands in for the erf form";
  return form;
}

DeviceForm lower_clamp(Lowering& node) {
  const std::optional<passes::Bounds> bounds = passes::clamp_bounds(node.program(), node.op());
  need(bounds && bounds->low == 0, "the device clips only from zero to a constant");
  return unary_form(node, Function::relu, {.clip = node.ceiling(bounds->high)});
}

DeviceForm lower_leaky_relu(Lowering& node) {
  const float alpha = node.attributes().real("alpha", 0.01F);
  need(node.has_format_1(), "this generation has no leaky RELU");
  need(alpha >= 0 && alpha <= 1, "the device's leaky RELU needs a slope from 0 to 1");
  need(alpha == 0 || node.driver().cell(alpha) != 0, "it needs fp32: its slope is too small for a cell");
  return unary_form(node, Function::relu, {.alpha = node.driver().cell(alpha)});
}

DeviceForm lower_neg(Lowering& node) {
  const Tiling tiling = output_tiling(node);
  return unary_form(tiling, ScaleAndShift(node, tiling, -1, 0));
}

DeviceForm lower_reciprocal(Lowering& node) {
  const Tiling tiling = output_tiling(node);
  return unary_form(tiling, [ones = node.filled(1, tiling.dims())](DeviceCall& call) {
    call.map(Function::div, {call.weights(ones), call.in(0)}, call.out());
  });
}

DeviceForm lower_hard_sigmoid(Lowering& node) {
  const bool swish = node.op().is("HardSwish");
  const Tiling tiling = output_tiling(node);
  const ScaleAndShift line(node, tiling, swish ? 1.0F / 6 : node.attributes().real("alpha", 0.2F),
                           node.attributes().real("beta", 0.5F));
  return unary_form(tiling, [=, one = node.ceiling(1)](DeviceCall& call) {
    const TensorView unclipped = call.scratch(call.out().dims);
    const TensorView gate = swish ? call.scratch(call.out().dims) : call.out();
    line(call, call.in(0), unclipped);
    call.map(Function::relu, {unclipped}, gate, {.clip = one});
    if (swish) call.map(Function::mul, {call.in(0), gate}, call.out());
  });
}

// max(x, 0) + log(1 + u) with u = exp(-|x|), which cannot overflow. A cell would round 1 + u to 1 for a small
// u, so the logarithm is u (u + p) / (q u + p) instead. The coefficients are our own fit, among the numbers
// that a cell holds; its relative error is under 0.04% from 0 to 1.
DeviceForm lower_softplus(Lowering& node) {
  constexpr float kP = 8.453125F, kQ = 5.1796875F;
  const Tiling tiling = output_tiling(node);
  return unary_form(
      tiling, [negate = ScaleAndShift(node, tiling, -1, 0), numerator = ScaleAndShift(node, tiling, 1, kP),
               denominator = ScaleAndShift(node, tiling, kQ, kP)](DeviceCall& call) {
        const TensorView a = call.scratch(call.out().dims);
        const TensorView b = call.scratch(call.out().dims);
        const TensorView u = call.scratch(call.out().dims);
        negate(call, call.in(0), a);
        call.map(Function::min, {call.in(0), a}, b);
        call.map(Function::exp, {b}, u);
        numerator(call, u, a);
        denominator(call, u, b);
        call.map(Function::div, {a, b}, call.out());
        call.map(Function::mul, {u, call.out()}, a);
        call.map(Function::relu, {call.in(0)}, b);
        call.map(Function::add, {a, b}, call.out());
      });
}

// By repeated squaring.
DeviceForm lower_pow(Lowering& node) {
  constexpr double kLargestExponent = 64;
  const double exponent = passes::scalar_value(node.program(), node.op().input(1)).value_or(0);
  need(node.shape(0) == node.output_shape() && exponent >= 2 && exponent <= kLargestExponent &&
           exponent == std::floor(exponent),
       "the device raises only to constant whole powers from 2 to 64");
  return unary_form(output_tiling(node), [power = static_cast<unsigned>(exponent)](DeviceCall& call) {
    TensorView so_far = call.in(0);
    const auto multiply = [&](const TensorView& by, bool last) {
      const TensorView product = last ? call.out() : call.scratch(call.out().dims);
      call.map(Function::mul, {so_far, by}, product);
      so_far = product;
    };
    for (unsigned bit = std::bit_floor(power) / 2; bit != 0; bit /= 2) {
      multiply(so_far, bit == 1 && (power & bit) == 0);
      if ((power & bit) != 0) multiply(call.in(0), bit == 1);
    }
  });
}

DeviceForm lower_batch_norm(Lowering& node) {
  const Shape& shape = node.shape(0);
  need(shape.size() >= 2 && shape.size() <= 4, "the device normalises tensors of rank 2 to 4");
  const std::optional<passes::Affine> affine = passes::batch_norm_as_affine(node.program(), node.op());
  need(affine.has_value(), "its statistics are not constant");
  return unary_form(shape.size() == 2 ? node.rows(0) : tile_image(shape),
                    ScaleAndShift(node.row(affine->scale), node.row(affine->shift)));
}

}  // namespace

void add_elementwise_rules(Rules& rules) {
  rules.insert({
      {"Add", {lower_arithmetic<Function::add>}},
      {"Sum", {lower_arithmetic<Function::add>}},
      {"Sub", {lower_arithmetic<Function::sub>}},
      {"Mul", {lower_arithmetic<Function::mul>}},
      {"Div", {lower_arithmetic<Function::div>}},
      {"Min", {lower_arithmetic<Function::min>}},
      {"Max", {lower_arithmetic<Function::max>}},
      {"Log", {lower_unary<Function::log>}},
      {"Exp", {lower_unary<Function::exp>}},
      {"Tanh", {lower_unary<Function::tanh>}},
      {"Sigmoid", {lower_unary<Function::sigmoid>}},
      {"Sqrt", {lower_sqrt}},
      {"Gelu", {lower_gelu}},
      {"Relu", {lower_clamp}},
      {"Clip", {lower_clamp}},
      {"LeakyRelu", {lower_leaky_relu}},
      {"Neg", {lower_neg}},
      {"Reciprocal", {lower_reciprocal}},
      {"HardSigmoid", {lower_hard_sigmoid}},
      {"HardSwish", {lower_hard_sigmoid}},
      {"Softplus", {lower_softplus}},
      {"Pow", {lower_pow}},
      {"BatchNormalization", {lower_batch_norm}},
  });
}

}  // namespace nnpa::lowering
