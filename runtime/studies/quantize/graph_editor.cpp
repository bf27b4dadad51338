#include "nnpa/runtime/studies/quantize/graph_editor.hpp"

#include <ranges>

#include "nnpa/runtime/graph/hash.hpp"
#include "nnpa/runtime/graph/subgraphs.hpp"

namespace nnpa::quantizer {

/// Walks each graph backwards, so that it knows what is still read when it comes to a node.
class GraphEditor::Rebuilder {
 public:
  explicit Rebuilder(const GraphEditor& editor) : editor_(editor) {
    for (const Node* node : editor.index_.nodes()) was_read_.insert(node->inputs.begin(), node->inputs.end());
  }

  /// Gives null for a subgraph that has not changed.
  std::shared_ptr<Graph> rebuild(const Graph& graph) {
    const std::size_t changes_before = changes_;
    for (const ValueInfo& output : graph.outputs) is_read_.insert(output.name);
    std::vector<Node> nodes;
    for (const Node& node : std::views::reverse(graph.nodes)) {
      const auto edited = editor_.edits_.find(&node);
      if (edited == editor_.edits_.end()) {
        keep(node, nodes);
        continue;
      }
      ++changes_;
      for (const Node& added : edited->second.after) keep(added, nodes);
      keep(edited->second.node, nodes);
      for (const Node& added : std::views::reverse(edited->second.before)) keep(added, nodes);
    }
    const bool is_main = &graph == &editor_.index_.graph();
    if (changes_ == changes_before && !is_main) return nullptr;

    auto rebuilt = std::make_shared<Graph>(graph);
    std::ranges::reverse(nodes);
    rebuilt->nodes = std::move(nodes);
    std::erase_if(rebuilt->initializers, [&](const auto& entry) { return is_dead(entry.first); });
    std::erase_if(rebuilt->inputs,
                  [&](const ValueInfo& input) { return input.has_default && is_dead(input.name); });
    for (const auto& entry : editor_.constants_) {
      if (is_main && is_read_.contains(entry.first)) rebuilt->initializers.insert(entry);
    }
    return rebuilt;
  }

 private:
  /// What the model never read in the first place is not ours to remove.
  bool is_dead(const std::string& value) const {
    return !value.empty() && was_read_.contains(value) && !is_read_.contains(value);
  }

  void keep(Node node, std::vector<Node>& nodes) {
    const auto is_needed = [&](const std::string& value) {
      return !value.empty() && is_read_.contains(value);
    };
    if (std::ranges::any_of(node.outputs, [&](const std::string& value) { return is_dead(value); }) &&
        std::ranges::none_of(node.outputs, is_needed)) {
      ++changes_;
      return;
    }
    if (node.domain.empty() && node.opset < editor_.opset_) {
      node.opset = editor_.opset_;
      ++changes_;
    }
    is_read_.insert(node.inputs.begin(), node.inputs.end());
    for (Strings* operands : {&node.inputs, &node.outputs}) {
      for (std::string& operand : *operands) {
        const auto renamed = editor_.new_names_.find(operand);
        if (renamed == editor_.new_names_.end()) continue;
        operand = renamed->second;
        ++changes_;
      }
    }
    for (const auto& [name, value] : std::vector(node.attributes.entries())) {
      const auto* body = std::get_if<std::shared_ptr<const Graph>>(&value);
      if (const std::shared_ptr<const Graph> rebuilt = body != nullptr ? rebuild(**body) : nullptr)
        node.attributes.set(name, rebuilt);
    }
    nodes.push_back(std::move(node));
  }

  const GraphEditor& editor_;
  /// By the values' old names.
  std::set<std::string> was_read_, is_read_;
  std::size_t changes_ = 0;
};

GraphEditor::GraphEditor(const GraphIndex& index, int opset) : index_(index), opset_(opset) {
  for_each_graph(index.graph(), [&](const Graph& graph) {
    for (const ValueInfo& input : graph.inputs) names_.take(input.name);
    for (const auto& entry : graph.initializers) names_.take(entry.first);
    for (const Node& node : graph.nodes) {
      names_.take(node.name);
      for (const std::string& output : node.outputs) names_.take(output);
    }
  });
}

GraphEditor::Edits& GraphEditor::edits_of(const Node& node) {
  const auto [entry, is_new] = edits_.try_emplace(&node);
  if (is_new) entry->second.node = node;
  return entry->second;
}

Node& GraphEditor::edit(const Node& node) { return edits_of(node).node; }

Tensor GraphEditor::constant(const std::string& value) const {
  const auto added = constants_.find(value);
  return added != constants_.end() ? added->second : index_.constant(value);
}

std::string GraphEditor::add_constant(const std::string& stem, const Tensor& tensor) {
  std::string& name = constant_names_[Hash().add(tensor.identity()).add(tensor.shape()).value()];
  if (name.empty()) constants_.emplace(name = names_.take(stem), tensor);
  return name;
}

std::string GraphEditor::add_before(const Node& node, const std::string& op, const Strings& inputs,
                                    const Attributes& attributes) {
  const std::string name = names_.take(text(node.name, "_", op)), result = names_.take(name + "_output");
  edits_of(node).before.push_back({name, op, "", opset_, inputs, {result}, attributes});
  return result;
}

void GraphEditor::add_after(const Node& node, const std::string& op, const Strings& more_inputs,
                            const Attributes& attributes) {
  Edits& edits = edits_of(node);
  const std::string name = names_.take(text(node.name, "_", op));
  Strings inputs{names_.take(name + "_input")};
  inputs.insert(inputs.end(), more_inputs.begin(), more_inputs.end());
  const std::string result = std::exchange(edits.node.outputs.at(0), inputs[0]);
  edits.after.push_back({name, op, "", opset_, inputs, {result}, attributes});
}

void GraphEditor::rename(const std::string& value, const std::string& suffix) {
  if (!new_names_.contains(value)) new_names_[value] = names_.take(value + suffix);
}

std::shared_ptr<const Graph> GraphEditor::finish() const { return Rebuilder(*this).rebuild(index_.graph()); }

}  // namespace nnpa::quantizer
