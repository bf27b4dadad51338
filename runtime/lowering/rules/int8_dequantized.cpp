// Quantized products on a generation that has no s8 unit.
#include <array>

#include "nnpa/runtime/lowering/rules/int8_operands.hpp"
#include "nnpa/runtime/passes/patterns.hpp"

namespace nnpa::lowering {
namespace {

using enum ops::QuantizedInput;

/// The float operation that does the same, with a stand-in for the real values of A.
Op float_equivalent(Lowering& node) {
  Program& program = node.program();
  const Op& op = node.op();
  const bool convolves = op.is("QuantizedConv");
  const std::int64_t rank = std::ssize(node.shape(kOperandB));
  const std::int64_t axis =
      convolves || rank == 1 ? 0 : rank - (node.attributes().flag("transpose_b") ? 2 : 1);
  const auto by_channel = [&](ops::QuantizedInput input) {
    return node.has(input) ? passes::as_vector(program, op.input(input), node.shape(kOperandB)[axis])
                           : kAbsent;
  };
  const ValueId weights = program.op(
      "DequantizeLinear", {op.input(kOperandB), by_channel(kScaleB), by_channel(kZeroB)}, {{"axis", axis}});

  const Node product{.op = convolves ? "Conv" : "FusedMatMul",
                     .domain = convolves ? "" : "nnpa",
                     .attributes = node.attributes()};
  Op equivalent{.node = product,
                .definition = ops::Registry::instance().find(product),
                .origin = op.origin,
                .inputs = {program.input({DType::float32, node.shape(kOperandA)}, DType::float32), weights},
                .outputs = op.outputs,
                .prepared = op.prepared};
  if (!node.has(kProductBias)) return equivalent;
  ValueId bias = op.input(kProductBias);
  if (program.dtype(bias) == DType::int32) {
    need(node.is_constant(kScaleA), "this generation has no s8 unit, and its bias is not constant");
    const auto vector = [&](ValueId value) { return program.reshape(value, {program.type(value).size()}); };
    const ValueId scale = program.op("Mul", {vector(op.input(kScaleA)), vector(op.input(kScaleB))});
    bias = program.op("Mul", {vector(program.cast(bias, DType::float32)), scale});
  }
  equivalent.inputs.push_back(bias);
  return equivalent;
}

}  // namespace

DeviceForm lower_dequantized(Lowering& node) {
  need(node.has(kScaleA), "this generation has no s8 unit");
  for (const ops::QuantizedInput input : {kOperandB, kScaleB, kZeroB, kProductBias})
    need(!node.has(input) || node.is_constant(input),
         "this generation has no s8 unit, and its weights are not constant");
  const DeviceForm equivalent = node.lower_instead(float_equivalent(node));

  const auto run = [equivalent, given = node.program().dtype(node.op().input(kOperandA)),
                    codes = codes_type_of_a(node), has_zero = node.has(kZeroA),
                    size = element_count(node.shape(kOperandA))](DeviceCall& call) {
    const HostCodes bytes = codes_of_a(call, given, codes, has_zero, size);
    auto* values = host_scratch<float>(call, size);
    charge_host(call, "dequantize", sim::HostKernel::dequantize, size, 5 * size,
                {bytes.reading, writing(values, size)});
    if (call.context().computes_values()) {
      const float scale = *call.host_in(kScaleA).data<float>();
      const std::int32_t zero = has_zero ? ops::code_at(call.host_in(kZeroA)) : 0;
      ops::dequantize_as(codes, reinterpret_cast<const std::byte*>(bytes.data), {scale, zero}, values, size);
    }
    std::array<isa::TensorView, 3> inputs{
        call.tile(values, equivalent.inputs[0].value(), sim::Address::of(values))};
    for (std::size_t i = 1; i < equivalent.constant_inputs.size(); ++i)
      if (equivalent.constant_inputs[i]) inputs[i] = call.weights(equivalent.constant_inputs[i]);
    DeviceCall inner(call.context(), inputs, {&call.out(), 1}, {}, {});
    equivalent.run(inner);
  };
  return {.outputs = equivalent.outputs,
          .run = run,
          .only_if_faster = equivalent.only_if_faster,
          .note = "this generation has no s8 unit, so it multiplies the dequantized values"};
}

}  // namespace nnpa::lowering
