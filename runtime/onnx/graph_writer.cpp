#include "nnpa/runtime/onnx/graph_writer.hpp"

#include <set>

#include "nnpa/runtime/graph/annotations.hpp"
#include "nnpa/runtime/graph/stored_elements.hpp"
#include "nnpa/runtime/onnx/functions.hpp"

namespace nnpa::onnx {
namespace {

using Subgraph = std::shared_ptr<const Graph>;

bool is_same_node(const Node& a, const Node& b) {
  return a.op == b.op && a.inputs == b.inputs && a.outputs == b.outputs &&
         a.attributes.identity() == b.attributes.identity();
}

template <typename Message, typename Predicate>
void erase_messages(List<Message>& messages, Predicate is_unwanted) {
  const auto kept = std::stable_partition(messages.pointer_begin(), messages.pointer_end(),
                                          [&](const Message* message) { return !is_unwanted(*message); });
  const auto count = static_cast<int>(kept - messages.pointer_begin());
  messages.DeleteSubrange(count, messages.size() - count);
}

class GraphWriter {
 public:
  GraphWriter(const Provenance& provenance, wire::Model& model)
      : provenance_(provenance), model_(model), functions_(model) {}

  /// `message` is what `original` was read from.
  void update(const Graph& original, const Graph& edited, wire::Graph& message) {
    update_nodes(original, edited, message);

    std::set<std::string> gone, initializers;
    for (const Node& node : original.nodes)
      for (const std::string& output : node.outputs) gone.insert(file_name(output));
    for (const Node& node : edited.nodes)
      for (const std::string& output : node.outputs) gone.erase(file_name(output));
    for (const auto& entry : original.initializers)
      (edited.initializers.contains(entry.first) ? initializers : gone).insert(file_name(entry.first));

    // Before IR version 4 every initializer had to be listed as an input, though no caller could give it.
    const bool lists_initializers = model_.ir_version() < 4 && &message == &model_.graph();
    erase_messages(*message.mutable_inputs(), [&](const wire::Value& input) {
      return gone.contains(input.name()) || (lists_initializers && initializers.contains(input.name()));
    });
    erase_messages(*message.mutable_initializers(),
                   [&](const wire::Tensor& tensor) { return gone.contains(tensor.name()); });
    erase_messages(*message.mutable_sparse_initializers(),
                   [&](const wire::SparseTensor& tensor) { return gone.contains(tensor.values().name()); });
    erase_messages(*message.mutable_annotations(), [&](const std::string& bytes) {
      wire::Value value;
      return value.ParseFromString(bytes) && gone.contains(value.name());
    });
    for (const auto& [name, tensor] : edited.initializers) {
      if (!original.initializers.contains(name)) add_initializer(name, tensor, message);
    }
  }

  NewTensors added;

 private:
  const std::string& file_name(const std::string& value) const {
    const auto found = provenance_.file_names.find(value);
    return found != provenance_.file_names.end() ? found->second : value;
  }

  /// Null for a node that the edits added.
  const wire::Node* source_of(const Node& node) const {
    const auto found = provenance_.nodes.find(node.name);
    return found != provenance_.nodes.end() ? found->second : nullptr;
  }

  void update_nodes(const Graph& original, const Graph& edited, wire::Graph& message) {
    std::map<std::string_view, const Node*> before;
    // For each message, how many of the nodes that it stands for were changed or removed.
    std::map<const wire::Node*, int> changes;
    for (const Node& node : original.nodes) before[node.name] = &node, ++changes[source_of(node)];
    for (const Node& node : edited.nodes) {
      if (before.contains(node.name) && is_same_node(node, *before[node.name])) --changes[source_of(node)];
    }

    message.clear_nodes();
    std::set<const wire::Node*> copied;
    for (const Node& node : edited.nodes) {
      const wire::Node* source = source_of(node);
      if (source != nullptr && changes[source] == 0) {
        if (copied.insert(source).second) *message.add_nodes() = *source;
      } else if (source != nullptr && functions_.called_by(*source) == nullptr) {
        update_node(*before.at(node.name), node, *message.add_nodes() = *source);
      } else {
        write_node(node, *message.add_nodes());
      }
    }
  }

  void update_node(const Node& original, const Node& edited, wire::Node& message) {
    // A made-up name holds the node's position, and so would change.
    if (message.name().empty()) message.set_name(edited.name);
    write_operation(edited, message);
    erase_messages(*message.mutable_attributes(), [&](const wire::Attribute& attribute) {
      return original.attributes.has(attribute.name()) && !edited.attributes.has(attribute.name());
    });
    for (wire::Attribute& attribute : *message.mutable_attributes()) {
      if (!attribute.has_graph()) continue;
      const Graph &was = original.attributes.graph(attribute.name()),
                  &is = edited.attributes.graph(attribute.name());
      if (&was != &is) update(was, is, *attribute.mutable_graph());
    }
  }

  void write_operation(const Node& node, wire::Node& message) const {
    message.set_op(node.op);
    message.clear_inputs(), message.clear_outputs();
    for (const std::string& input : node.inputs) message.add_inputs(file_name(input));
    for (const std::string& output : node.outputs) message.add_outputs(file_name(output));
  }

  void write_node(const Node& node, wire::Node& message) {
    message.set_name(node.name);
    write_operation(node, message);
    if (!node.domain.empty()) {
      message.set_domain(node.domain);
      import_domain(node);
    }
    for (const auto& [name, value] : node.attributes.entries()) {
      if (name == kAnnotatedShape) continue;
      wire::Attribute& attribute = *message.add_attributes();
      attribute.set_name(name);
      attribute.set_kind(std::visit([&](const auto& held) { return write_value(held, attribute); }, value));
    }
  }

  /// A function may have imported a domain that the model does not.
  void import_domain(const Node& node) {
    if (std::ranges::count(model_.opsets(), node.domain, &wire::Opset::domain) != 0) return;
    wire::Opset& opset = *model_.add_opsets();
    opset.set_domain(node.domain);
    opset.set_version(node.opset);
  }

  template <typename T>
  wire::Attribute::Kind write_value(const T& value, wire::Attribute& to) {
    if constexpr (std::is_same_v<T, std::int64_t>) {
      return to.set_integer(value), wire::Attribute::INTEGER;
    } else if constexpr (std::is_same_v<T, float>) {
      return to.set_real(value), wire::Attribute::REAL;
    } else if constexpr (std::is_same_v<T, std::string>) {
      return to.set_text(value), wire::Attribute::TEXT;
    } else if constexpr (std::is_same_v<T, Ints>) {
      return to.mutable_integers()->Add(value.begin(), value.end()), wire::Attribute::INTEGERS;
    } else if constexpr (std::is_same_v<T, Floats>) {
      return to.mutable_reals()->Add(value.begin(), value.end()), wire::Attribute::REALS;
    } else if constexpr (std::is_same_v<T, Strings>) {
      return to.mutable_texts()->Add(value.begin(), value.end()), wire::Attribute::TEXTS;
    } else if constexpr (std::is_same_v<T, Tensor>) {
      return write_tensor(value, *to.mutable_tensor()), wire::Attribute::TENSOR;
    } else {
      static_assert(std::is_same_v<T, Subgraph>);
      return write_subgraph(*value, to.name(), *to.mutable_graph()), wire::Attribute::GRAPH;
    }
  }

  void write_subgraph(const Graph& graph, const std::string& name, wire::Graph& message) {
    message.set_name(name);
    for (const ValueInfo& input : graph.inputs) write_value_info(input, *message.add_inputs());
    for (const ValueInfo& output : graph.outputs) write_value_info(output, *message.add_outputs());
    for (const auto& entry : graph.initializers) add_initializer(entry.first, entry.second, message);
    for (const Node& node : graph.nodes) write_node(node, *message.add_nodes());
  }

  /// A subgraph may leave a type open, as is done here for all but tensors.
  void write_value_info(const ValueInfo& info, wire::Value& message) const {
    message.set_name(file_name(info.name));
    if (info.dtype == DType::undefined) return;
    wire::Value::TensorType& type = *message.mutable_type()->mutable_tensor();
    type.set_dtype(static_cast<int>(info.dtype));
    if (!info.shape) return;
    wire::Value::Shape& shape = *type.mutable_shape();
    for (const Dimension& dim : *info.shape) {
      wire::Value::Dimension& written = *shape.add_dims();
      if (dim.size >= 0) written.set_size(dim.size);
      if (dim.size < 0 && !dim.symbol.empty()) written.set_symbol(dim.symbol);
    }
  }

  void add_initializer(const std::string& name, const Tensor& tensor, wire::Graph& graph) {
    wire::Tensor& message = *graph.add_initializers();
    message.set_name(file_name(name));
    write_tensor(tensor, message);
  }

  void write_tensor(const Tensor& tensor, wire::Tensor& message) {
    message.set_dtype(static_cast<int>(tensor.dtype()));
    message.mutable_dims()->Add(tensor.shape().begin(), tensor.shape().end());
    if (tensor.dtype() != DType::string) {
      added.emplace(&message, tensor);
      return;
    }
    for (const std::string& string : tensor.strings()) message.add_strings(string);
  }

  const Provenance& provenance_;
  wire::Model& model_;
  Functions functions_;
};

using TensorVisitor = std::function<void(wire::Tensor&)>;

void visit_tensors(wire::Graph& graph, const TensorVisitor& visit);

void visit_tensors(wire::SparseTensor& tensor, const TensorVisitor& visit) {
  if (tensor.has_values()) visit(*tensor.mutable_values());
  if (tensor.has_indices()) visit(*tensor.mutable_indices());
}

void visit_tensors(List<wire::Attribute>& attributes, const TensorVisitor& visit) {
  for (wire::Attribute& attribute : attributes) {
    if (attribute.has_tensor()) visit(*attribute.mutable_tensor());
    if (attribute.has_sparse_tensor()) visit_tensors(*attribute.mutable_sparse_tensor(), visit);
    if (attribute.has_graph()) visit_tensors(*attribute.mutable_graph(), visit);
  }
}

void visit_tensors(wire::Graph& graph, const TensorVisitor& visit) {
  for (wire::Tensor& tensor : *graph.mutable_initializers()) visit(tensor);
  for (wire::SparseTensor& tensor : *graph.mutable_sparse_initializers()) visit_tensors(tensor, visit);
  for (wire::Node& node : *graph.mutable_nodes()) visit_tensors(*node.mutable_attributes(), visit);
}

}  // namespace

NewTensors write_graph(const Graph& original, const Graph& edited, const Provenance& provenance,
                       wire::Model& model) {
  GraphWriter writer(provenance, model);
  writer.update(original, edited, *model.mutable_graph());
  return std::move(writer.added);
}

void for_each_tensor(wire::Model& model, const std::function<void(wire::Tensor&)>& visit) {
  visit_tensors(*model.mutable_graph(), visit);
  for (wire::Function& function : *model.mutable_functions()) {
    visit_tensors(*function.mutable_defaults(), visit);
    for (wire::Node& node : *function.mutable_nodes()) visit_tensors(*node.mutable_attributes(), visit);
  }
}

std::string raw_bytes(const Tensor& tensor) {
  const Tensor elements = tensor.snapshot();
  const int bits = sub_byte_bits(tensor.dtype());
  if (bits == 0) return {elements.data<char>(), elements.byte_size()};
  // Narrow elements are packed, with the first in the lowest bits.
  std::string packed(stored_bytes(tensor.type()), '\0');
  for (std::int64_t i = 0; i < tensor.size(); ++i) {
    const int cell = low_bits(elements.data<std::uint8_t>()[i], bits, /*is_signed=*/false);
    packed[i * bits / 8] = static_cast<char>(packed[i * bits / 8] | cell << (i * bits % 8));
  }
  return packed;
}

}  // namespace nnpa::onnx
