// Walks the graphs that lie within a model's nodes.
#pragma once

#include "nnpa/runtime/graph/graph.hpp"

namespace nnpa {

/// Visits a graph, then each graph within it.
template <typename Visit>
void for_each_graph(const Graph& graph, const Visit& visit) {
  visit(graph);
  for (const Node& node : graph.nodes) {
    for (const auto& entry : node.attributes.entries()) {
      if (const auto* body = std::get_if<std::shared_ptr<const Graph>>(&entry.second))
        for_each_graph(**body, visit);
    }
  }
}

}  // namespace nnpa
