#include "nnpa/runtime/execution/boundary.hpp"

#include <ranges>

#include "nnpa/runtime/execution/executor.hpp"
#include "nnpa/runtime/graph/signature.hpp"
#include "nnpa/runtime/ops/elementwise/cast.hpp"
#include "nnpa/runtime/passes/folding.hpp"

namespace nnpa::execution {
namespace {

Tensor cast_to(const Tensor& tensor, DType dtype) {
  return passes::evaluate("Cast", {tensor}, {{"to", static_cast<std::int64_t>(dtype)}});
}

DType declared_dtype(const ValueInfo& declared, const Tensor& value) {
  return is_half(declared.dtype) && value.dtype() == DType::float32 ? declared.dtype : value.dtype();
}

}  // namespace

void check_signature(const Graph& graph) {
  for (const ValueInfo& input : graph.inputs) check_input_is_supported(input);
  for (const ValueInfo& output : graph.outputs) {
    const bool is_tensor = output.container.empty();
    if (is_tensor ? output.dtype != DType::undefined && element_size(output.dtype) == 0
                  : map_keys(graph, output.name).names.empty()) {
      unsupported("the output '", output.name, "' is ", output.describe(), ", which is not supported");
    }
  }
}

Tensor convert_input(const ValueInfo& input, const Tensor& given) {
  require(given && (given.dtype() == input.dtype || input.dtype == DType::undefined), "the input '",
          input.name, "' is ", given.type().describe(), ", and the model takes ", input.describe());
  Tensor tensor = shaped_for_input(input, given);
  if (!is_half(tensor.dtype())) return tensor;
  return Tensor::deferred({DType::float32, tensor.shape()}, [half = tensor](Tensor& wide) {
    ops::cast_elements(half, 0, half.size(), DType::float32, wide.bytes());
  });
}

plan::Scope convert_inputs(const Graph& graph, const plan::Scope& inputs,
                           std::span<const plan::BoundState> states) {
  plan::Scope scope;
  for (const ValueInfo& input : graph.inputs) {
    if (const auto given = inputs.find(input.name); given != inputs.end()) {
      scope[input.name] = convert_input(input, given->second);
    } else {
      require(input.has_default ||
                  std::ranges::find(states, input.name, &plan::BoundState::input) != states.end(),
              "the input '", input.name, "' is not given");
    }
  }
  for (const auto& given : inputs) {
    if (!scope.contains(given.first)) find_input(graph.inputs, given.first);  // Fails, with a suggestion.
  }
  return scope;
}

// A result may be a constant of the plan or an input of the caller's.
Tensor as_declared(const ValueInfo& declared, Tensor value) {
  const DType dtype = declared_dtype(declared, value);
  return dtype == value.dtype() ? std::move(value).unshared() : cast_to(value, dtype);
}

void convert_outputs(const Graph& graph, std::vector<Tensor>& results, bool computed) {
  for (std::size_t i = 0; i < results.size(); ++i) {
    Tensor& result = results[i];
    if (result.dtype() == DType::sequence)
      unsupported("the output '", graph.outputs[i].name, "' is a sequence, which is not supported");
    if (!result) continue;
    result = computed ? as_declared(graph.outputs[i], std::move(result))
                      : not_computed({declared_dtype(graph.outputs[i], result), result.shape()});
  }
}

MapKeys map_keys(const Graph& graph, std::string name) {
  for (const Node& node : std::views::reverse(graph.nodes)) {
    if (node.outputs.empty() || node.outputs[0] != name) continue;
    if (node.op == "Identity" && !node.inputs.empty()) {
      name = node.inputs[0];
      continue;
    }
    if (node.op != "ZipMap") break;
    MapKeys keys{node.attributes.strings("classlabels_strings")};
    keys.are_strings = !keys.names.empty();
    for (const std::int64_t key : node.attributes.ints("classlabels_int64s"))
      keys.names.push_back(std::to_string(key));
    return keys;
  }
  return {};
}

}  // namespace nnpa::execution
