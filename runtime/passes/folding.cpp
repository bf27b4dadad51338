#include "nnpa/runtime/passes/folding.hpp"

namespace nnpa::passes {
namespace {

void run_into(const ops::Prepared& prepared, std::vector<Tensor> inputs, std::vector<Tensor>& outputs) {
  if (std::ranges::all_of(outputs, [](const Tensor& output) { return output.size() == 0; })) return;
  for (Tensor& input : inputs) input = input.snapshot();
  Tensor scratch({DType::uint8, {static_cast<std::int64_t>(prepared.scratch_bytes)}});
  prepared.kernel({inputs, outputs, scratch.bytes()});
  for (Tensor& output : outputs) output.own_strings();
}

}  // namespace

std::vector<Tensor> run_once(const ops::Prepared& prepared, const std::vector<Tensor>& inputs) {
  if (!prepared.kernel) return {inputs[0].reshaped(prepared.outputs[0].shape)};
  std::vector<Tensor> outputs(prepared.outputs.begin(), prepared.outputs.end());
  run_into(prepared, inputs, outputs);
  return outputs;
}

std::vector<Tensor> defer(const Node& node, const ops::Prepared& prepared, const std::vector<Tensor>& inputs,
                          std::string_view owner) {
  Hash derivation;
  derivation.add(owner);
  derivation.add(ops::qualified_name(node)).add(node.opset).add(node.attributes.identity());
  for (const Tensor& input : inputs) derivation.add(input.identity());
  // Covers the inputs that count by their shape alone.
  for (const TensorType& type : prepared.outputs) derivation.add(type.shape);

  std::vector<Tensor> results;
  for (std::size_t wanted = 0; wanted < prepared.outputs.size(); ++wanted) {
    const auto fill = [prepared, inputs, wanted](Tensor& target) {
      std::vector<Tensor> outputs;
      outputs.reserve(prepared.outputs.size());
      for (std::size_t i = 0; i < prepared.outputs.size(); ++i)
        outputs.push_back(i == wanted ? target : Tensor(prepared.outputs[i]));
      run_into(prepared, inputs, outputs);
    };
    results.push_back(
        Tensor::derived(prepared.outputs[wanted], fill, derivation.add(wanted).value(), inputs));
  }
  return results;
}

std::vector<ops::Operand> as_operands(const std::vector<Tensor>& inputs) {
  std::vector<ops::Operand> operands;
  operands.reserve(inputs.size());
  for (const Tensor& input : inputs)
    operands.push_back({.type = input.type(), .value = input, .declared = input.dtype()});
  return operands;
}

ops::Evaluated evaluate_node(const Node& node, std::span<const ops::Operand> operands) {
  const ops::Operator& definition = *ops::Registry::instance().find(node);
  require(operands.size() >= definition.min_inputs && operands.size() <= definition.max_inputs,
          "it cannot take ", operands.size(), " inputs");
  for (const ops::Operand& operand : operands) {
    require(definition.evaluates_lazily || operand.type.dtype != DType::sequence,
            "an input is a sequence, and must be a tensor");
  }
  ops::WeightCache unused;
  ops::Evaluated evaluated = definition.evaluate({node, operands, unused});
  if (!definition.evaluates_lazily) {
    for (Tensor& output : evaluated.outputs) output.own_strings();
  }
  return evaluated;
}

Tensor evaluate(std::string_view op, const std::vector<Tensor>& inputs, Attributes attributes) {
  const Node node{.op = std::string(op), .outputs = {"_"}, .attributes = std::move(attributes)};
  const std::vector<ops::Operand> operands = as_operands(inputs);
  ops::WeightCache unused;
  return run_once(ops::Registry::instance().find(node)->prepare({node, operands, unused}), inputs)[0];
}

}  // namespace nnpa::passes
