#include "nnpa/runtime/studies/quantize/graph_index.hpp"

#include "nnpa/runtime/graph/subgraphs.hpp"

namespace nnpa::quantizer {

GraphIndex::GraphIndex(std::shared_ptr<const Graph> graph, const std::set<std::string>& given)
    : graph_(std::move(graph)) {
  for_each_graph(*graph_, [&](const Graph& each) { add_graph(each, given); });
}

void GraphIndex::add_graph(const Graph& graph, const std::set<std::string>& given) {
  for (const auto& [name, tensor] : graph.initializers) {
    if (!given.contains(name)) constants_[name] = folded_.constant(tensor);
  }
  for (const ValueInfo& output : graph.outputs) ++uses_[output.name];
  for (const Node& node : graph.nodes) {
    nodes_.push_back(&node);
    owners_[&node] = &graph;
    for (const std::string& output : node.outputs) producers_[output] = &node;
    for (const std::string& input : node.inputs) first_readers_.emplace(input, &node);
    const ops::Operator* definition = ops::Registry::instance().find(node);
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (definition == nullptr || std::ranges::count(definition->shape_inputs, i) == 0)
        ++uses_[node.inputs[i]];
    }
    if (definition != nullptr && !definition->traits.is_random) fold(node);
  }
}

void GraphIndex::fold(const Node& node) {
  passes::ValueIds inputs;
  for (const std::string& input : node.inputs) {
    if (!input.empty() && !constants_.contains(input)) return;
    inputs.push_back(input.empty() ? passes::kAbsent : constants_.at(input));
  }
  try {
    const passes::ValueIds outputs = folded_.add(node, inputs, {.node = &node});
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      if (!node.outputs[i].empty() && folded_.is_constant(outputs[i]))
        constants_[node.outputs[i]] = outputs[i];
    }
  } catch (const Error&) {
    // It is an operator that runs between plans, or a fault that a session will report.
    return;
  }
}

const Node* GraphIndex::producer(const std::string& value) const {
  const auto found = producers_.find(value);
  return found != producers_.end() ? found->second : nullptr;
}

const Node* GraphIndex::first_reader(const std::string& value) const {
  const auto found = first_readers_.find(value);
  return found != first_readers_.end() ? found->second : nullptr;
}

std::size_t GraphIndex::uses(const std::string& value) const {
  const auto found = uses_.find(value);
  return found != uses_.end() ? found->second : 0;
}

Tensor GraphIndex::constant(const std::string& value) const {
  const auto found = constants_.find(value);
  return found != constants_.end() ? folded_.elements(found->second) : Tensor();
}

DType GraphIndex::declared_type(const std::string& value) const {
  return folded_[constants_.at(value)].operand.declared;
}

}  // namespace nnpa::quantizer
