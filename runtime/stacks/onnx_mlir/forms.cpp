#include "nnpa/runtime/stacks/onnx_mlir/forms.hpp"

#include "nnpa/runtime/lowering/rules/filters.hpp"
#include "nnpa/runtime/lowering/rules/rules.hpp"
#include "nnpa/runtime/lowering/rules/sliding.hpp"
#include "nnpa/runtime/passes/patterns.hpp"
#include "nnpa/runtime/passes/symbols/symbols.hpp"

namespace nnpa::stacks::onnx_mlir {
namespace {

using isa::Function;
using isa::TensorView;
using lowering::DeviceCall;
using lowering::DeviceForm;
using lowering::Lowering;
using lowering::Tiling;

// An element-wise operation takes the layout of an operand that is tiled already.
Tiling inherited_tiling(const Lowering& node) {
  for (std::size_t i = 0; i < node.op().inputs.size(); ++i) {
    if (node.producer_tiling(i) && node.shape(i) == node.output_shape()) return *node.producer_tiling(i);
  }
  return plain_tiling(node.output_shape());
}

DeviceForm map_form(const Lowering& node, std::function<void(DeviceCall&)> run) {
  const Tiling tiling = inherited_tiling(node);
  return {.inputs = {tiling}, .outputs = {tiling}, .run = std::move(run)};
}

template <Function kFunction>
DeviceForm one_function(Lowering& node) {
  node.need_function(kFunction, node.op().node.op.c_str());
  return map_form(node, [](DeviceCall& call) { call.map(kFunction, {call.in(0)}, call.out()); });
}

// A constant operand is tiled at full size, however few numbers it has.
template <Function kFunction>
DeviceForm two_operands(Lowering& node) {
  const Shape& shape = node.output_shape();
  const auto repeated = [&](const Tiling& tiling, std::size_t input) {
    if (node.shape(input) == shape) return std::optional(tiling);
    const auto result = restride(tiling, shape, broadcast_strides(node.shape(input), shape));
    return result && result->dims() == tiling.dims() ? result : std::nullopt;
  };
  Tiling tiling = inherited_tiling(node);
  if (!repeated(tiling, 0) || !repeated(tiling, 1)) tiling = plain_tiling(shape);
  // If the shape is symbolic, only a scalar of a Div gets here, and its tensor is filled on each run.
  const passes::Symbols& symbols = *node.program().symbols();
  const bool fills = !symbols.provably_same_shape(node.op().input(0), node.op().input(1)) &&
                     !symbols.is_static(node.op().outputs[0]);
  const auto run = [fills](DeviceCall& call) {
    if (const std::uint64_t bytes = call.out().bytes(); fills)
      call.context().run_on_host(traces::HostActivity::layout, "fill divisor",
                                 {sim::HostKernel::copy, bytes, bytes});
    call.map(kFunction, {call.in(0), call.in(1)}, call.out());
  };
  return {.inputs = {repeated(tiling, 0), repeated(tiling, 1)}, .outputs = {tiling}, .run = run};
}

// Relu(x) - Relu(-slope * x).
DeviceForm leaky_relu_from_relus(Lowering& node) {
  const auto slope = node.filled(-node.attributes().real("alpha", 0.01F), inherited_tiling(node).dims());
  return map_form(node, [slope](DeviceCall& call) {
    const TensorView a = call.scratch(call.out().dims), b = call.scratch(call.out().dims);
    call.map(Function::mul, {call.in(0), call.weights(slope)}, a);
    call.map(Function::relu, {a}, b);
    call.map(Function::relu, {call.in(0)}, a);
    call.map(Function::sub, {a, b}, call.out());
  });
}

DeviceForm leaky_relu_function(Lowering& node) {
  if (!node.has_format_1()) return leaky_relu_from_relus(node);
  return map_form(node,
                  [alpha = node.driver().cell(node.attributes().real("alpha", 0.01F))](DeviceCall& call) {
                    call.map(Function::relu, {call.in(0)}, call.out(), {.alpha = alpha});
                  });
}

// Exp(-0.5 * Log(x)).
DeviceForm inverse_root_from_log(Lowering& node) {
  return map_form(node, [factor = node.filled(-0.5F, inherited_tiling(node).dims())](DeviceCall& call) {
    const TensorView a = call.scratch(call.out().dims), b = call.scratch(call.out().dims);
    call.map(Function::log, {call.in(0)}, a);
    call.map(Function::mul, {a, call.weights(factor)}, b);
    call.map(Function::exp, {b}, call.out());
  });
}

DeviceForm inverse_root_function(Lowering& node) {
  return node.has_format_1() ? one_function<Function::invsqrt>(node) : inverse_root_from_log(node);
}

DeviceForm stacked_softmax(Lowering& node) {
  const Tiling tiling = lowering::tile_matrices(node.shape(0));
  const bool takes_log = node.op().is("LogSoftmax");
  // The compiler has a Softmax and a Log, and above rank 3 a Reshape keeps it from fusing them.
  if (takes_log && node.shape(0).size() > 3) {
    return {.inputs = {tiling}, .outputs = {tiling}, .run = [](DeviceCall& call) {
              const TensorView shares = call.scratch(call.out().dims);
              call.submit({Function::softmax, {call.in(0)}, {shares}});
              call.map(Function::log, {shares}, call.out());
            }};
  }
  const auto activation = takes_log ? isa::SoftmaxActivation::log : isa::SoftmaxActivation::none;
  return {.inputs = {tiling}, .outputs = {tiling}, .run = [=](DeviceCall& call) {
            call.submit({Function::softmax, {call.in(0)}, {call.out()}, {.softmax_activation = activation}});
          }};
}

// Each matrix of a stack is an entry of its own, however few rows it has.
DeviceForm stacked_matmul(Lowering& node) {
  DeviceForm form{.outputs = {lowering::tile_matrices(node.output_shape())}};
  std::array<bool, 2> transposes{};
  for (const std::size_t input : {0, 1}) {
    Tiling tiling = lowering::tile_matrices(node.shape(input));
    transposes[input] = node.attributes().flag(input == 0 ? "transpose_a" : "transpose_b");
    if (node.is_constant(input) && std::exchange(transposes[input], false)) std::swap(tiling.e2, tiling.e1);
    form.inputs.emplace_back(tiling);
  }
  const std::uint32_t columns = form.outputs[0]->dims().e1;
  lowering::WeightsHandle zeros;
  if (node.has(2)) {
    Tiling bias = lowering::tile_matrices({columns});
    if (const std::uint32_t matrices = form.inputs[1]->dims().e4; matrices > 1) bias.stack = {{matrices, 0}};
    form.inputs.emplace_back(bias);
  } else {
    zeros = node.filled(0, {form.inputs[1]->dims().e4, 1, 1, columns});
  }
  form.run = [=](DeviceCall& call) {
    call.matmul({call.in(0), call.in(1), zeros ? call.weights(zeros) : call.in(2), call.out(),
                 isa::MatmulOp::add, transposes[0], transposes[1]});
  };
  return form;
}

// The compiler tiles weights that are not constant as it does any other operand, in a step of their own.
DeviceForm convolution_by_any_weights(Lowering& node) {
  if (node.is_constant(1) && (!node.has(2) || node.is_constant(2))) {
    lowering::Rules ours;
    lowering::add_convolution_rules(ours);
    return ours.at("Conv").lower(node);
  }
  const Shape shape = node.shape(1);
  const lowering::Sliding sliding(ops::resolve_window(node.attributes(), node.shape(0), {shape[2], shape[3]}),
                                  node.shape(0));
  isa::Parameters parameters = sliding.parameters(false);
  if (passes::fused_bounds(node.op())) parameters.conv_activation = isa::ConvActivation::relu;
  DeviceForm form{.inputs = {lowering::tile_image(node.shape(0)), lowering::tile_taps(shape)},
                  .outputs = {lowering::tile_image(node.output_shape())}};
  if (node.has(2)) form.inputs.emplace_back(lowering::tile_matrices({shape[0]}));
  const std::uint32_t channels = form.outputs[0]->dims().e1;
  form.run = [=, zeros = node.has(2) ? nullptr : node.filled(0, {1, 1, 1, channels})](DeviceCall& call) {
    call.submit(
        {Function::convolution,
         {call.in(0), lowering::as_kernel(call.in(1), shape), zeros ? call.weights(zeros) : call.in(2)},
         {call.out()},
         parameters});
  };
  return form;
}

}  // namespace

Tiling plain_tiling(const Shape& shape) {
  return shape.size() == 4 ? lowering::tile_axes(shape, 1, 2, 3) : lowering::tile_matrices(shape);
}

lowering::Rules device_forms(const Version& version) {
  lowering::Rules rules{
      {"Add", {two_operands<Function::add>}},
      {"Sub", {two_operands<Function::sub>}},
      {"Mul", {two_operands<Function::mul>}},
      {"Div", {two_operands<Function::div>}},
      {"Min", {two_operands<Function::min>}},
      {"Max", {two_operands<Function::max>}},
      {"Relu", {one_function<Function::relu>}},
      {"Tanh", {one_function<Function::tanh>}},
      {"Sigmoid", {one_function<Function::sigmoid>}},
      {"Exp", {one_function<Function::exp>}},
      {"Log", {one_function<Function::log>}},
      {"Gelu", {one_function<Function::gelu>}},
      {"Sqrt", {one_function<Function::sqrt>}},
      {"LeakyRelu", {version.knows_z17 ? leaky_relu_function : leaky_relu_from_relus}},
      {"Pow", {version.knows_z17 ? inverse_root_function : inverse_root_from_log}},
      {"Softmax", {stacked_softmax}},
      {"LogSoftmax", {stacked_softmax}},
      {"FusedMatMul", {stacked_matmul}},
      {"Conv", {convolution_by_any_weights}},
  };
  // For the rest the compiler issues what our own stack does. These calls replace none of the above.
  for (const auto add :
       {lowering::add_elementwise_rules, lowering::add_convolution_rules, lowering::add_pooling_rules,
        lowering::add_recurrent_rules_for_any_weights, lowering::add_int8_rules}) {
    lowering::Rules ours;
    add(ours);
    rules.merge(ours);
  }
  return rules;
}

}  // namespace nnpa::stacks::onnx_mlir
