// What planning needs to know about a whole model, subgraphs included, before any shape is known.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "nnpa/runtime/graph/graph.hpp"
#include "nnpa/runtime/plan/later_needs.hpp"

namespace nnpa::plan {

struct ModelAnalysis {
  /// Fails with every unsupported node, by name.
  explicit ModelAnalysis(const Graph& graph);

  /// In the model's order, each followed by those of its subgraphs.
  std::vector<const Node*> nodes;
  /// The tensors of Constant nodes count too.
  std::unordered_map<std::string, const Tensor*> initializers;
  /// The values whose elements decide a shape or a branch.
  std::unordered_set<std::string> essential;
  /// The values of which a later node needs more than 16 bits.
  NeedsByName needs;
  bool draws_random_numbers = false;
};

std::vector<const Graph*> subgraphs_of(const Node& node);

inline bool is_if(const Node& node) { return node.domain.empty() && node.op == "If"; }
inline bool is_loop(const Node& node) {
  return node.domain.empty() && (node.op == "Loop" || node.op == "Scan" || node.op == "SequenceMap");
}

}  // namespace nnpa::plan
