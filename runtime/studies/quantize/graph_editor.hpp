// Collects changes to a model's graphs, and then makes a copy that has them.
#pragma once

#include "nnpa/runtime/graph/name_pool.hpp"
#include "nnpa/runtime/studies/quantize/graph_index.hpp"

namespace nnpa::quantizer {

/// Every `node` argument is one of the index's, which never change.
class GraphEditor {
 public:
  /// `opset` becomes that of all ONNX's own nodes whose opset is older.
  GraphEditor(const GraphIndex& index, int opset);

  /// The node as it will be.
  Node& edit(const Node& node);
  /// As GraphIndex::constant, and also for those that were added.
  Tensor constant(const std::string& value) const;
  /// Adds an initializer to the main graph, unless an equal one was added before, and returns its name.
  std::string add_constant(const std::string& stem, const Tensor& tensor);

  /// Adds an operation just before `node`, and returns the name of its result.
  std::string add_before(const Node& node, const std::string& op, const Strings& inputs,
                         const Attributes& attributes = {});
  /// Adds an operation just after `node`. Its first operand is the node's result, whose name and readers it
  /// takes over. So one that is added later runs earlier.
  void add_after(const Node& node, const std::string& op, const Strings& more_inputs,
                 const Attributes& attributes = {});
  /// Gives a value another name, because it no longer holds what the old one stood for.
  void rename(const std::string& value, const std::string& suffix);

  /// Nodes and initializers that the changes leave unread are dropped.
  std::shared_ptr<const Graph> finish() const;

 private:
  struct Edits {
    std::vector<Node> before;
    Node node;
    std::vector<Node> after;
  };
  class Rebuilder;

  Edits& edits_of(const Node& node);

  const GraphIndex& index_;
  int opset_;
  /// Of nodes and of values.
  NamePool names_;
  std::map<const Node*, Edits> edits_;
  std::map<std::string, Tensor> constants_;
  std::map<std::uint64_t, std::string> constant_names_;
  std::map<std::string, std::string> new_names_;
};

}  // namespace nnpa::quantizer
