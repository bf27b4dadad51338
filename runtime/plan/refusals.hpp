// Gathers the nodes whose attributes or operands are not supported, so that one message can name them all.
#pragma once

#include <string>
#include <unordered_set>

#include "nnpa/runtime/graph/graph.hpp"

namespace nnpa::plan {

class Refusals {
 public:
  void add(const Node& node, std::string message);
  /// True if the node reads what a refused node would have given. Its operands' types are then unknown, so it
  /// cannot be checked, and nor can its readers. `taken_branch` is for an If that has been decided.
  bool blocks(const Node& node, const Graph* taken_branch);
  /// Throws if there are any.
  void raise() const;

 private:
  void withhold_outputs(const Node& node);

  Strings messages_;
  std::unordered_set<std::string> withheld_;
  std::size_t unchecked_ = 0;
};

}  // namespace nnpa::plan
