#include "claims.hpp"

#include "nnpa/runtime/provider/partitions.hpp"

namespace nnpa::provider {
namespace {

/// Empty if no provider has taken the node yet.
std::string provider_of(const Ort::ConstNode& node) {
  const char* name = nullptr;
  Ort::ThrowOnError(Ort::GetApi().Node_GetEpName(node, &name));
  return name == nullptr ? "" : name;
}

std::string refusal_of(const Node& node, const WalkedGraph& walked) {
  const WalkedGraph::Source& source = walked.sources.at(node.name);
  if (const std::string taker = provider_of(source.node); !taker.empty()) return taker + " has taken it";
  return source.fault.empty() ? query_support(node, walked.values).reason : source.fault;
}

void list_outside(const Node& node, const std::string& reason, const WalkedGraph& walked,
                  std::vector<OutsideNode>& outside) {
  if (provider_of(walked.sources.at(node.name).node) == kName) return;
  outside.push_back({node.name, node.op, reason});
  for (const auto& attribute : node.attributes.entries()) {
    const auto* subgraph = std::get_if<std::shared_ptr<const Graph>>(&attribute.second);
    if (subgraph == nullptr) continue;
    for (const Node& inner : (*subgraph)->nodes) {
      const std::string own = refusal_of(inner, walked);
      list_outside(inner, own.empty() ? text("it is part of '", node.name, "'") : own, walked, outside);
    }
  }
}

}  // namespace

Claims claim_nodes(const WalkedGraph& walked, const Ort::ConstNode& owner) {
  const std::vector<Node>& nodes = walked.graph.nodes;
  Strings refusals;
  for (const Node& node : nodes) refusals.push_back(refusal_of(node, walked));
  // Subgraphs are offered before the graph around them. One that we can run whole waits for its owner's turn.
  if (owner != nullptr && std::ranges::all_of(refusals, &std::string::empty) &&
      query_support({.op = owner.GetOperatorType(), .domain = owner.GetDomain()}).is_supported)
    return {};

  Claims claims;
  for (const Partition& partition : find_partitions(walked.graph, walked.values, refusals)) {
    std::vector<const OrtNode*>& claimed = claims.partitions.emplace_back();
    for (const std::size_t index : partition) claimed.push_back(walked.sources.at(nodes[index].name).node);
  }
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (!refusals[i].empty()) list_outside(nodes[i], refusals[i], walked, claims.outside);
  }
  return claims;
}

}  // namespace nnpa::provider
