#include "graph_walker.hpp"

#include <ranges>
#include <unordered_map>

#include "nnpa/runtime/graph/node_order.hpp"
#include "values.hpp"

namespace nnpa::provider {
namespace {

template <typename T>
T single_value(const Ort::ConstOpAttr& attribute) {
  T value{};
  Ort::ThrowOnError(attribute.GetValue(value));
  return value;
}

template <typename T>
std::vector<T> list_value(const Ort::ConstOpAttr& attribute) {
  std::vector<T> values;
  Ort::ThrowOnError(attribute.GetValueArray(values));
  return values;
}

Attributes::Value attribute_value(const Ort::ConstOpAttr& attribute) {
  switch (attribute.GetType()) {
    case ORT_OP_ATTR_INT: return single_value<std::int64_t>(attribute);
    case ORT_OP_ATTR_FLOAT: return single_value<float>(attribute);
    case ORT_OP_ATTR_STRING: return single_value<std::string>(attribute);
    case ORT_OP_ATTR_INTS: return list_value<std::int64_t>(attribute);
    case ORT_OP_ATTR_FLOATS: return list_value<float>(attribute);
    case ORT_OP_ATTR_STRINGS: return list_value<std::string>(attribute);
    case ORT_OP_ATTR_TENSOR: {
      Ort::Value tensor;
      Ort::ThrowOnError(attribute.GetTensorAttributeAsOrtValue(tensor));
      return copy_when_needed(tensor.GetConst()).snapshot();
    }
    default: unsupported("its attribute '", attribute.GetName(), "' is of a kind that cannot be read");
  }
}

/// Null unless the value is an initializer, of its own graph or of an outer one.
Ort::ConstValue initializer_of(const Ort::ConstValueInfo& value) {
  Ort::ConstValue elements;
  Ort::ThrowOnError(value.GetInitializer(elements));
  return elements;
}

class GraphWalker {
 public:
  explicit GraphWalker(SharedAmongWalks& shared) : shared_(shared) {}

  WalkedGraph walk(const Ort::ConstGraph& source) && {
    read_graph(source, walked_.graph, "");
    return std::move(walked_);
  }

 private:
  /// From ONNX Runtime's names to ours.
  using Scope = std::unordered_map<std::string, std::string>;

  /// `label` goes before the names made up for unnamed nodes.
  void read_graph(const Ort::ConstGraph& source, Graph& graph, const std::string& label) {
    scopes_.emplace_back();
    // The ids follow the file, and ONNX Runtime's own order does not. The order decides what is in the cache.
    std::vector<Ort::ConstNode> nodes = source.GetNodes();
    std::ranges::sort(nodes, {}, &Ort::ConstNode::GetId);
    for (const Ort::ConstValueInfo& input : source.GetInputs()) {
      graph.inputs.push_back(define(input));
      add_weight(graph, graph.inputs.back().name, input);
      graph.inputs.back().has_default = graph.initializers.contains(graph.inputs.back().name);
    }
    for (const Ort::ConstValueInfo& weight : source.GetInitializers()) {
      if (!weight.IsFromOuterScope()) add_weight(graph, define(weight).name, weight);
    }
    // Names are claimed before anything nested is read, so that the outer graph keeps its own.
    for (const Ort::ConstNode& node : nodes) graph.nodes.push_back(declare(node, label));
    for (std::size_t i = 0; i < nodes.size(); ++i) connect(nodes[i], graph.nodes[i]);
    for (const Ort::ConstValueInfo& output : source.GetOutputs())
      graph.outputs.push_back(walked_.values.at(resolve(output)).info);
    for (std::size_t i = 0; i < nodes.size(); ++i) complete(nodes[i], graph.nodes[i]);
    sort_nodes(graph.nodes);
    scopes_.pop_back();
  }

  const ValueInfo& define(const Ort::ConstValueInfo& value) { return define(value, scopes_.back()); }

  const ValueInfo& define(const Ort::ConstValueInfo& value, Scope& scope) {
    const auto [entry, is_new] = scope.try_emplace(value.GetName());
    if (!is_new) return walked_.values.at(entry->second).info;
    entry->second = value_names_.take(entry->first);
    ValueInfo& info = walked_.values[entry->second].info = describe_value(value);
    info.name = entry->second;
    return info;
  }

  /// A value that no graph here defines comes from outside, and counts as the outermost graph's.
  std::string resolve(const Ort::ConstValueInfo& value) {
    const std::string name = value == nullptr ? "" : value.GetName();
    if (name.empty()) return "";
    for (const Scope& scope : std::views::reverse(scopes_)) {
      if (const auto found = scope.find(name); found != scope.end()) return found->second;
    }
    const std::string& ours = define(value, scopes_.front()).name;
    add_weight(walked_.graph, ours, value);
    return ours;
  }

  void add_weight(Graph& graph, const std::string& name, const Ort::ConstValueInfo& value) {
    const Ort::ConstValue elements = initializer_of(value);
    // The type alone is enough to refuse the readers of a weight that no Tensor can hold.
    if (elements == nullptr || element_size(walked_.values.at(name).info.dtype) == 0) return;
    const Tensor copy = copy_when_needed(elements);
    walked_.values.at(name).constant = graph.initializers[name] =
        &graph == &walked_.graph ? shared_.weights.try_emplace(name, copy).first->second : copy;
  }

  Node declare(const Ort::ConstNode& source, const std::string& label) {
    Node node{.name = source.GetName(), .op = source.GetOperatorType(), .domain = source.GetDomain()};
    node.name =
        shared_.node_names.take(node.name.empty() ? text(label, node.op, "_", source.GetId()) : node.name);
    if (node.domain == "ai.onnx") node.domain.clear();
    // This is the opset in which the operator last changed, so a newer model runs if its operators are old.
    node.opset = source.GetSinceVersion();
    for (const Ort::ConstValueInfo& output : source.GetOutputs())
      node.outputs.push_back(output == nullptr || output.GetName().empty() ? "" : define(output).name);
    walked_.sources[node.name].node = source;
    return node;
  }

  void connect(const Ort::ConstNode& source, Node& node) {
    for (const Ort::ConstValueInfo& input : source.GetInputs()) node.inputs.push_back(resolve(input));
    for (const Ort::ConstValueInfo& input : source.GetImplicitInputs()) resolve(input);
  }

  void complete(const Ort::ConstNode& source, Node& node) {
    for (const auto& [attribute, subgraph] : source.GetSubgraphs()) {
      const auto body = std::make_shared<Graph>();
      read_graph(subgraph, *body, text(node.name, "/", attribute, "/"));
      for (const Node& inner : body->nodes) note_fault(node, walked_.sources.at(inner.name).fault);
      node.attributes.set(attribute, std::shared_ptr<const Graph>(body));
    }
    try {
      for (const Ort::ConstOpAttr& attribute : source.GetAttributes()) {
        if (!node.attributes.has(attribute.GetName()))
          node.attributes.set(attribute.GetName(), attribute_value(attribute));
      }
    } catch (const std::exception& error) {
      note_fault(node, error.what());
    }
  }

  void note_fault(const Node& node, const std::string& fault) {
    if (std::string& noted = walked_.sources.at(node.name).fault; noted.empty()) noted = fault;
  }

  SharedAmongWalks& shared_;
  WalkedGraph walked_;
  NamePool value_names_;
  /// The outermost comes first.
  std::vector<Scope> scopes_;
};

}  // namespace

WalkedGraph walk_graph(const Ort::ConstGraph& graph, SharedAmongWalks& shared) {
  return GraphWalker(shared).walk(graph);
}

}  // namespace nnpa::provider
