// Decides which of a graph's nodes the provider takes.
#pragma once

#include "graph_walker.hpp"
#include "nnpa/runtime/provider/provider_session.hpp"

namespace nnpa::provider {

struct Claims {
  std::vector<std::vector<const OrtNode*>> partitions;
  /// With the nodes of their subgraphs, but without the partitions that earlier claims have become.
  std::vector<OutsideNode> outside;
};

/// `owner` is the node that has the graph as a branch or a body, and null for the main graph.
Claims claim_nodes(const WalkedGraph& walked, const Ort::ConstNode& owner);

}  // namespace nnpa::provider
