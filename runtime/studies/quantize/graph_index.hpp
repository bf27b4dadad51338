// Who makes and who reads each value of a model, subgraphs included, and which values are constants.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <unordered_map>

#include "nnpa/runtime/graph/graph.hpp"
#include "nnpa/runtime/passes/program.hpp"

namespace nnpa::quantizer {

/// Whether it is this operator of ONNX's own domain.
inline bool is_op(const Node& node, std::string_view op) { return node.domain.empty() && node.op == op; }

class GraphIndex {
 public:
  /// An initializer that is among the `given` inputs is no constant.
  explicit GraphIndex(std::shared_ptr<const Graph> graph, const std::set<std::string>& given = {});
  GraphIndex(const GraphIndex&) = delete;
  GraphIndex& operator=(const GraphIndex&) = delete;

  const Graph& graph() const { return *graph_; }
  /// Of all graphs. A node comes after those that it reads from.
  const std::vector<const Node*>& nodes() const { return nodes_; }
  const Graph& graph_of(const Node& node) const { return *owners_.at(&node); }

  /// Null for an input or an initializer.
  const Node* producer(const std::string& value) const;
  /// Null if no node reads it.
  const Node* first_reader(const std::string& value) const;
  /// How many operands and outputs of graphs take the value's elements, and not only its shape.
  std::size_t uses(const std::string& value) const;

  /// A value that depends on no input, with a half type widened to fp32. Otherwise it gives no tensor.
  Tensor constant(const std::string& value) const;
  /// A constant's element type in the model.
  DType declared_type(const std::string& value) const;

 private:
  void add_graph(const Graph& graph, const std::set<std::string>& given);
  void fold(const Node& node);

  std::shared_ptr<const Graph> graph_;
  std::vector<const Node*> nodes_;
  std::map<const Node*, const Graph*> owners_;
  std::unordered_map<std::string, const Node*> producers_, first_readers_;
  std::unordered_map<std::string, std::size_t> uses_;

  ops::WeightCache weights_;
  /// It holds only constants, and computes each when it is first read.
  passes::Program folded_{weights_};
  std::unordered_map<std::string, passes::ValueId> constants_;
};

}  // namespace nnpa::quantizer
