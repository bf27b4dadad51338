#include "nnpa/runtime/plan/model_analysis.hpp"

#include <ranges>

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/ops/operator.hpp"

namespace nnpa::plan {
namespace {

void collect(const Graph& graph, ModelAnalysis& analysis) {
  for (const auto& [name, tensor] : graph.initializers) analysis.initializers[name] = &tensor;
  for (const Node& node : graph.nodes) {
    analysis.nodes.push_back(&node);
    analysis.draws_random_numbers |= ops::traits_of(node).is_random;
    if (node.op == "Constant" && node.outputs.size() == 1 && !node.outputs[0].empty()) {
      if (const auto* tensor = std::get_if<Tensor>(node.attributes.find("value")))
        analysis.initializers[node.outputs[0]] = tensor;
    }
    for (const Graph* subgraph : subgraphs_of(node)) collect(*subgraph, analysis);
  }
}

void refuse_unsupported(const std::vector<const Node*>& nodes) {
  std::map<std::string, Strings> by_operator;
  for (const Node* node : nodes) {
    if (is_if(*node) || is_loop(*node) || ops::Registry::instance().find(*node) != nullptr) continue;
    by_operator[ops::qualified_name(*node)].push_back("'" + node->name + "'");
  }
  if (by_operator.empty()) return;
  std::string list;
  for (const auto& [op, names] : by_operator) list += text("\n  ", op, ": ", joined(names));
  unsupported("these operators are not supported, in these nodes:", list);
}

// Marks the values that a node needs, given which of its outputs are marked.
class EssentialMarker {
 public:
  explicit EssentialMarker(std::unordered_set<std::string>& marked) : marked_(marked) {}

  void visit(const Node& node) {
    if (is_if(node)) {
      mark(node.inputs, 0);
      for (const Graph* branch : subgraphs_of(node)) {
        for (std::size_t i = 0; i < std::min(node.outputs.size(), branch->outputs.size()); ++i) {
          if (marked_.contains(node.outputs[i])) mark(branch->outputs[i].name);
        }
      }
    } else if (is_loop(node)) {
      for (const Graph* body : subgraphs_of(node)) visit_loop(node, *body);
    } else {
      const ops::Operator& definition = *ops::Registry::instance().find(node);
      for (const std::size_t input : definition.value_inputs) mark(node.inputs, input);
      const bool reads_all = definition.evaluate && !definition.evaluates_lazily;
      if (!reads_all && !any_marked(node.outputs)) return;
      for (std::size_t input = 0; input < node.inputs.size(); ++input) {
        if (std::ranges::count(definition.shape_inputs, input) == 0) mark(node.inputs, input);
      }
    }
  }

 private:
  void mark(const std::string& name) {
    if (!name.empty()) marked_.insert(name);
  }
  void mark(const Strings& names, std::size_t index) {
    if (index < names.size()) mark(names[index]);
  }
  bool any_marked(const Strings& names) const {
    return std::ranges::any_of(names, [&](const std::string& name) { return marked_.contains(name); });
  }

  // All that a loop carries counts as one: if any of it matters, all of it is computed.
  void visit_loop(const Node& node, const Graph& body) {
    const std::size_t controls = node.op == "Loop" ? 2 : 0;
    for (std::size_t i = 0; i < controls; ++i) mark(node.inputs, i);
    if (controls != 0 && !body.outputs.empty()) mark(body.outputs[0].name);
    bool matters = any_marked(node.outputs);
    for (std::size_t i = controls; i < body.inputs.size(); ++i)
      matters |= marked_.contains(body.inputs[i].name);
    if (!matters) return;
    for (const std::string& input : node.inputs) mark(input);
    for (const ValueInfo& output : body.outputs) mark(output.name);
  }

  std::unordered_set<std::string>& marked_;
};

}  // namespace

std::vector<const Graph*> subgraphs_of(const Node& node) {
  std::vector<const Graph*> graphs;
  for (const auto& entry : node.attributes.entries()) {
    if (const auto* graph = std::get_if<std::shared_ptr<const Graph>>(&entry.second))
      graphs.push_back(graph->get());
  }
  return graphs;
}

ModelAnalysis::ModelAnalysis(const Graph& graph) {
  collect(graph, *this);
  refuse_unsupported(nodes);
  needs = find_needs(nodes);
  EssentialMarker marker(essential);
  for (std::size_t before = SIZE_MAX; before != essential.size();) {
    before = essential.size();
    for (const Node* node : std::views::reverse(nodes)) marker.visit(*node);
  }
}

}  // namespace nnpa::plan
