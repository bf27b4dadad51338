#include "nnpa/runtime/onnx/graph_reader.hpp"

#include <set>
#include <unordered_map>

#include "nnpa/runtime/graph/annotations.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/name_pool.hpp"
#include "nnpa/runtime/graph/node_order.hpp"
#include "nnpa/runtime/onnx/functions.hpp"
#include "nnpa/runtime/onnx/node_checks.hpp"

namespace nnpa::onnx {
namespace {

using Opsets = std::map<std::string, int>;

struct Scope;

/// An attribute, and where the names in it have their meaning.
struct BoundAttribute {
  const wire::Attribute* message = nullptr;
  const Scope* scope = nullptr;
};

/// What a graph and its subgraphs have in common: they are the model's own, or one call of a function.
struct Frame {
  Opsets opsets;
  /// Goes before every name.
  std::string prefix;
  std::map<std::string, BoundAttribute> arguments;
};

struct Scope {
  const Frame& frame;
  const Scope* outer = nullptr;
  /// From the file's names to the model-wide ones. An operand that a call leaves out maps to "".
  std::unordered_map<std::string, std::string> values;

  std::string resolve(const std::string& name) const {
    if (name.empty()) return "";
    for (const Scope* scope = this; scope != nullptr; scope = scope->outer) {
      if (const auto found = scope->values.find(name); found != scope->values.end()) return found->second;
    }
    fail("nothing defines the value '", name, "'");
  }

  /// Has no message if it refers to an argument that the call lacks.
  BoundAttribute bind(const wire::Attribute& attribute) const {
    if (attribute.reference().empty()) return {&attribute, this};
    const auto found = frame.arguments.find(attribute.reference());
    return found == frame.arguments.end() ? BoundAttribute() : found->second;
  }
};

Opsets with_imports(Opsets opsets, const List<wire::Opset>& imports) {
  for (const wire::Opset& opset : imports) {
    require(opset.version() >= 0 && opset.version() <= INT32_MAX, opset.version(),
            " is not an opset version");
    opsets[canonical_domain(opset.domain())] = static_cast<int>(opset.version());
  }
  return opsets;
}

int opset_of(const std::string& domain, const Opsets& opsets) {
  if (const auto found = opsets.find(domain); found != opsets.end()) return found->second;
  require(!domain.empty(), "the model imports no ONNX opset; the file may be truncated");
  return 1;
}

ValueInfo read_value_info(const wire::Value& message) {
  ValueInfo info{.name = message.name()};
  require(!info.name.empty(), "a graph's input or output has no name");
  const wire::Value::Type& type = message.type();
  if (type.has_sequence()) info.container = "sequence";
  if (type.has_map()) info.container = "map";
  if (type.has_maybe()) info.container = "optional";
  const wire::Value::TensorType& tensor = type.has_sparse_tensor() ? type.sparse_tensor() : type.tensor();
  info.dtype = dtype_from_code(tensor.dtype());
  if (!tensor.has_shape()) return info;
  require(std::cmp_less_equal(tensor.shape().dims_size(), kMaxRank), "'", info.name, "' has rank ",
          tensor.shape().dims_size(), ", over the limit of ", kMaxRank);
  info.shape.emplace();
  for (const wire::Value::Dimension& dim : tensor.shape().dims())
    info.shape->push_back({dim.has_size() && dim.size() >= 0 ? dim.size() : -1, dim.symbol()});
  return info;
}

ModelMetadata read_metadata(const wire::Model& model) {
  ModelMetadata metadata{model.producer_name(), model.domain(), model.description(), model.graph().name(),
                         model.graph().description()};
  if (model.has_version()) metadata.version = model.version();
  for (const wire::Tensor::Entry& entry : model.properties())
    metadata.properties[entry.key()] = entry.value();
  return metadata;
}

void annotate_nodes(const wire::Graph& message, const Scope& scope, std::vector<Node>& nodes) {
  std::unordered_map<std::string_view, Ints> shapes;
  wire::Value value;
  for (const std::string& bytes : message.annotations()) {
    if (!value.ParseFromString(bytes)) continue;
    const auto name = scope.values.find(value.name());
    if (name == scope.values.end()) continue;
    Ints sizes;
    for (const wire::Value::Dimension& dim : value.type().tensor().shape().dims())
      sizes.push_back(dim.has_size() ? dim.size() : -1);
    if (!sizes.empty()) shapes[name->second] = std::move(sizes);
  }
  for (Node& node : nodes) {
    const auto shape = node.outputs.empty() ? shapes.end() : shapes.find(node.outputs[0]);
    if (shape != shapes.end()) node.attributes.set(kAnnotatedShape, shape->second);
  }
}

/// The earliest files leave the kind to be seen from the contents.
wire::Attribute::Kind kind_of(const wire::Attribute& attribute) {
  if (attribute.kind() != wire::Attribute::UNKNOWN) return attribute.kind();
  if (attribute.has_real()) return wire::Attribute::REAL;
  if (attribute.has_integer()) return wire::Attribute::INTEGER;
  if (attribute.has_text()) return wire::Attribute::TEXT;
  if (attribute.has_tensor()) return wire::Attribute::TENSOR;
  if (attribute.has_graph()) return wire::Attribute::GRAPH;
  if (attribute.reals_size() > 0) return wire::Attribute::REALS;
  if (attribute.integers_size() > 0) return wire::Attribute::INTEGERS;
  return attribute.texts_size() > 0 ? wire::Attribute::TEXTS : wire::Attribute::UNKNOWN;
}

class GraphReader {
 public:
  GraphReader(const wire::Model& model, TensorReader& tensors, Provenance* provenance)
      : model_(model), functions_(model), tensors_(tensors), provenance_(provenance) {}

  std::shared_ptr<const Graph> read() {
    // Opsets came with IR version 3.
    const Frame frame{with_imports(model_.ir_version() < 3 ? Opsets{{"", 1}} : Opsets(), model_.opsets())};
    auto graph = read_body(model_.graph(), Scope{frame}, "", 0);
    graph->warnings = std::move(warnings_);
    graph->why_weights_are_absent = tensors_.first_absence();
    graph->metadata = read_metadata(model_);
    if (unsupported_.empty()) return graph;
    constexpr std::size_t kMostListed = 20;
    if (const std::size_t count = unsupported_.size(); count > kMostListed) {
      unsupported_.resize(kMostListed);
      unsupported_.push_back(text("and ", count - kMostListed, " more"));
    }
    unsupported(unsupported_.size() > 1 ? "the model is not supported:\n  " : "",
                joined(unsupported_, "\n  "));
  }

 private:
  /// `label` goes before the names made up for unnamed nodes.
  std::shared_ptr<Graph> read_body(const wire::Graph& message, const Scope& outer, const std::string& label,
                                   int depth) {
    auto graph = std::make_shared<Graph>();
    Scope scope{outer.frame, &outer};
    for (const wire::Tensor& tensor : message.initializers())
      add_initializer(*graph, scope, tensor.name(), tensor);
    for (const wire::SparseTensor& tensor : message.sparse_initializers())
      add_initializer(*graph, scope, tensor.values().name(), tensor);
    for (const wire::Value& value : message.inputs()) {
      ValueInfo& input = graph->inputs.emplace_back(read_value_info(value));
      const auto known = scope.values.find(input.name);
      input.has_default = known != scope.values.end() && graph->initializers.contains(known->second);
      input.name = input.has_default ? known->second : define(scope, input.name);
    }
    read_nodes(message.nodes(), scope, {}, label, depth, graph->nodes);
    for (const wire::Value& value : message.outputs()) {
      ValueInfo& output = graph->outputs.emplace_back(read_value_info(value));
      output.name = at_place("a graph's output", [&] { return scope.resolve(value.name()); });
      require(!output.name.empty(), "the output '", value.name(), "' is an absent operand");
    }
    annotate_nodes(message, scope, graph->nodes);
    sort_nodes(graph->nodes);
    return graph;
  }

  template <typename Stored>
  void add_initializer(Graph& graph, Scope& scope, const std::string& name, const Stored& message) {
    require(!name.empty(), "an initializer has no name");
    Tensor& tensor = graph.initializers[define(scope, name)];
    noting_unsupported(text("the initializer '", name, "'"), [&] { tensor = tensors_.read(message); });
  }

  /// `results` gives the model-wide names that a function's outputs must have.
  void read_nodes(const List<wire::Node>& messages, Scope& scope,
                  const std::map<std::string, std::string>& results, const std::string& label, int depth,
                  std::vector<Node>& nodes) {
    check_nesting(depth);
    check_node_count(node_count_ += messages.size() + 1);
    // Names are claimed before anything nested is read, so that the outer graph keeps its own.
    Strings names(messages.size());
    for (int i = 0; i < messages.size(); ++i) {
      if (!messages[i].name().empty()) names[i] = node_names_.take(scope.frame.prefix + messages[i].name());
      for (const std::string& output : messages[i].outputs()) {
        const auto result = results.find(output);
        if (!output.empty()) define(scope, output, result == results.end() ? "" : result->second);
      }
    }
    for (int i = 0; i < messages.size(); ++i) {
      if (names[i].empty()) names[i] = node_names_.take(text(label, messages[i].op(), "_", i));
    }
    for (int i = 0; i < messages.size(); ++i) {
      const std::size_t first = nodes.size();
      read_node(messages[i], std::move(names[i]), scope, depth, nodes);
      if (!is_traced(scope)) continue;
      for (const Node& node : std::span(nodes).subspan(first)) provenance_->nodes[node.name] = &messages[i];
    }
  }

  bool is_traced(const Scope& scope) const { return provenance_ != nullptr && scope.frame.prefix.empty(); }

  void read_node(const wire::Node& message, std::string name, const Scope& scope, int depth,
                 std::vector<Node>& nodes) {
    Node node{.name = std::move(name), .op = message.op(), .domain = canonical_domain(message.domain())};
    node.opset = opset_of(node.domain, scope.frame.opsets);
    const std::string place = text("the node '", node.name, "' (", node.op, ")");
    at_place(place, [&] {
      require(!node.op.empty(), "it has no operator");
      for (const std::string& input : message.inputs()) node.inputs.push_back(scope.resolve(input));
      for (const std::string& output : message.outputs()) node.outputs.push_back(scope.resolve(output));
    });
    if (const wire::Function* function = functions_.called_by(message)) {
      inline_call(*function, message, node, scope, depth + 1, nodes);
      return;
    }
    for (const wire::Attribute& attribute : message.attributes()) {
      const BoundAttribute bound = scope.bind(attribute);
      if (bound.message == nullptr) continue;
      if (kind_of(*bound.message) == wire::Attribute::GRAPH) {
        const std::string label = text(node.name, "/", attribute.name(), "/");
        node.attributes.set(attribute.name(), std::shared_ptr<const Graph>(read_body(
                                                  bound.message->graph(), *bound.scope, label, depth + 1)));
      } else {
        noting_unsupported(place, [&] { add_attribute(node.attributes, attribute.name(), *bound.message); });
      }
    }
    noting_unsupported(place, [&] {
      if (has_retired_semantics(node))
        unsupported("its meaning in opset ", node.opset,
                    " is not supported; convert the model to opset 7 or later");
    });
    warn_if_too_new(node);
    nodes.push_back(std::move(node));
  }

  /// Each node is asked, since a function may import other versions than the model does.
  void warn_if_too_new(const Node& node) {
    const std::optional<int> newest = newest_known_opset(node.domain);
    if (!newest || node.opset <= *newest || !too_new_.emplace(node.domain, node.opset).second) return;
    warnings_.push_back(text("the model uses opset ", node.opset, " of ",
                             node.domain.empty() ? "ai.onnx" : node.domain,
                             ", and the newest that nnpa-sim knows is ", *newest,
                             "; an operator that has changed since then may give a wrong result"));
  }

  void warn_of_undeclared(const wire::Function& function, const wire::Node& message, const Node& call) {
    for (const wire::Attribute& attribute : message.attributes()) {
      const std::string& name = attribute.name();
      const auto is_named = [&](const wire::Attribute& given) { return given.name() == name; };
      if (name.starts_with("__") || std::ranges::count(function.parameters(), name) != 0 ||
          std::ranges::any_of(function.defaults(), is_named))
        continue;
      warnings_.push_back(text("node '", call.name, "': the attribute '", name,
                               "' is not one that the function '", function.name(),
                               "' declares; the result may be wrong"));
    }
  }

  void add_attribute(Attributes& to, const std::string& name, const wire::Attribute& from) {
    switch (kind_of(from)) {
      case wire::Attribute::REAL: to.set(name, from.real()); break;
      case wire::Attribute::INTEGER: to.set(name, from.integer()); break;
      case wire::Attribute::TEXT: to.set(name, from.text()); break;
      case wire::Attribute::TENSOR: to.set(name, tensors_.read(from.tensor())); break;
      case wire::Attribute::REALS: to.set(name, Floats(from.reals().begin(), from.reals().end())); break;
      case wire::Attribute::INTEGERS:
        to.set(name, Ints(from.integers().begin(), from.integers().end()));
        break;
      case wire::Attribute::TEXTS: to.set(name, Strings(from.texts().begin(), from.texts().end())); break;
      case wire::Attribute::SPARSE_TENSOR:
        to.set(name == "sparse_value" ? "value" : name, tensors_.read(from.sparse_tensor()));
        break;
      // Only operators that the runtime lacks take the other kinds, and it reports those by name. On any
      // other node the name is kept, for a warning. An early file's empty list shows no kind either.
      default:
        if (!from.unknown_fields().empty()) to.set(name, Strings());
    }
  }

  void inline_call(const wire::Function& function, const wire::Node& message, const Node& call,
                   const Scope& caller, int depth, std::vector<Node>& nodes) {
    require(
        message.inputs_size() <= function.inputs_size() && message.outputs_size() <= function.outputs_size(),
        "the node '", call.name, "' has more operands than the function '", function.name(), "'");
    warn_of_undeclared(function, message, call);
    Frame frame{with_imports(caller.frame.opsets, function.opsets()), call.name + "/"};
    Scope scope{frame};
    for (const wire::Attribute& attribute : function.defaults())
      frame.arguments[attribute.name()] = {&attribute, &scope};
    for (const wire::Attribute& attribute : message.attributes()) {
      if (const BoundAttribute bound = caller.bind(attribute); bound.message != nullptr)
        frame.arguments[attribute.name()] = bound;
    }
    for (int i = 0; i < function.inputs_size(); ++i)
      scope.values[function.inputs(i)] = i < message.inputs_size() ? call.inputs[i] : "";
    std::map<std::string, std::string> results;
    for (int i = 0; i < message.outputs_size(); ++i) results.emplace(function.outputs(i), call.outputs[i]);

    read_nodes(function.nodes(), scope, results, frame.prefix, depth, nodes);

    // An output that is also an input, or another output, needs a node to give it its second name.
    for (int i = 0; i < message.outputs_size(); ++i) {
      const std::string value = at_place(text("the function '", function.name(), "'"),
                                         [&] { return scope.resolve(function.outputs(i)); });
      if (call.outputs[i].empty() || call.outputs[i] == value) continue;
      nodes.push_back({.name = node_names_.take(frame.prefix + "Identity"),
                       .op = "Identity",
                       .inputs = {value},
                       .outputs = {call.outputs[i]}});
    }
  }

  /// Returns the model-wide name: `chosen`, or else a fresh one.
  const std::string& define(Scope& scope, const std::string& name, const std::string& chosen = "") {
    const auto [entry, is_new] = scope.values.emplace(name, chosen);
    require(is_new, "the value '", name, "' is defined twice");
    if (chosen.empty()) entry->second = value_names_.take(scope.frame.prefix + name);
    if (is_traced(scope) && entry->second != name) provenance_->file_names[entry->second] = name;
    return entry->second;
  }

  template <typename Action>
  void noting_unsupported(const std::string& place, Action&& action) {
    try {
      at_place(place, action);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::unsupported) throw;
      unsupported_.emplace_back(error.what());
    }
  }

  const wire::Model& model_;
  Functions functions_;
  TensorReader& tensors_;
  Provenance* provenance_;
  NamePool node_names_, value_names_;
  /// Graphs passed to functions can grow a model beyond what Functions foresees.
  std::int64_t node_count_ = 0;
  Strings unsupported_, warnings_;
  std::set<std::pair<std::string, int>> too_new_;
};

}  // namespace

std::shared_ptr<const Graph> read_graph(const wire::Model& model, TensorReader& tensors,
                                        Provenance* provenance) {
  return GraphReader(model, tensors, provenance).read();
}

}  // namespace nnpa::onnx
