#include "nnpa/runtime/graph/node_order.hpp"

#include <queue>
#include <unordered_map>

namespace nnpa {
namespace {

using Edges = std::vector<std::vector<std::size_t>>;

Edges producers_of(const std::vector<Node>& nodes) {
  std::unordered_map<std::string_view, std::size_t> producer;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    for (const std::string& output : nodes[i].outputs) producer[output] = i;
  }
  Edges producers(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    for (const std::string& name : values_read(nodes[i])) {
      if (const auto found = producer.find(name); found != producer.end())
        producers[i].push_back(found->second);
    }
  }
  return producers;
}

/// A node that still waits may only be downstream of a cycle: walk back until the path must have entered it.
std::size_t node_on_cycle(const Edges& producers, const std::vector<std::size_t>& waiting) {
  std::size_t node = std::ranges::max_element(waiting) - waiting.begin();
  std::vector<bool> seen(producers.size());
  while (!seen[node]) {
    seen[node] = true;
    node = *std::ranges::find_if(producers[node], [&](std::size_t other) { return waiting[other] > 0; });
  }
  return node;
}

}  // namespace

void sort_nodes(std::vector<Node>& nodes) {
  const Edges producers = producers_of(nodes);
  Edges consumers(nodes.size());
  std::vector<std::size_t> waiting(nodes.size());
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    waiting[i] = producers[i].size();
    if (waiting[i] == 0) ready.push(i);
    for (const std::size_t producer : producers[i]) consumers[producer].push_back(i);
  }

  std::vector<Node> sorted;
  sorted.reserve(nodes.size());
  while (!ready.empty()) {
    const std::size_t next = ready.top();
    ready.pop();
    sorted.push_back(std::move(nodes[next]));
    for (const std::size_t consumer : consumers[next]) {
      if (--waiting[consumer] == 0) ready.push(consumer);
    }
  }
  if (sorted.size() < nodes.size())
    fail("the graph has a cycle through the node '", nodes[node_on_cycle(producers, waiting)].name, "'");
  nodes = std::move(sorted);
}

}  // namespace nnpa
