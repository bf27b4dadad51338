#include "nnpa/runtime/provider/partitions.hpp"

#include <algorithm>
#include <climits>
#include <unordered_map>

namespace nnpa::provider {
namespace {

/// Stands for the graph's inputs as a producer, and for its outputs as a consumer.
constexpr std::size_t kBorder = SIZE_MAX;

struct Edge {
  std::size_t producer, consumer;
  std::string value;
};

class Partitioner {
 public:
  Partitioner(const Graph& graph, const KnownValues& values, Strings& refusals)
      : graph_(graph),
        values_(values),
        refusals_(refusals),
        producers_(graph.nodes.size()),
        consumers_(graph.nodes.size()),
        follows_consumers_(graph.nodes.size()),
        stages_(graph.nodes.size()) {
    for (std::size_t node = 0; node < graph.nodes.size(); ++node) link(node);
    for (const ValueInfo& output : graph.outputs) add_edge(output.name, kBorder);
  }

  std::vector<Partition> run() {
    do {
      assign_stages();
    } while (refuse_crossings());
    std::map<int, Partition> by_stage;
    for (std::size_t node = 0; node < stages_.size(); ++node) {
      if (is_claimed(node)) by_stage[stages_[node]].push_back(node);
    }
    std::vector<Partition> partitions;
    partitions.reserve(by_stage.size());
    for (auto& entry : by_stage) partitions.push_back(std::move(entry.second));
    return partitions;
  }

 private:
  bool is_claimed(std::size_t node) const { return node != kBorder && refusals_[node].empty(); }

  void link(std::size_t index) {
    const Node& node = graph_.nodes[index];
    bool is_constant = true;
    for (const std::string& value : values_read(node)) {
      if (graph_.initializers.contains(value)) continue;
      const std::size_t producer = add_edge(value, index);
      is_constant &= producer != kBorder && constant_nodes_[producer];
    }
    constant_nodes_.push_back(is_constant);
    // A product is planned together with its weights and with the dequantization of its operands.
    follows_consumers_[index] = is_constant || node.op == "DequantizeLinear";
    for (const std::string& output : node.outputs) producer_of_[output] = index;
  }

  std::size_t add_edge(const std::string& value, std::size_t consumer) {
    const auto found = producer_of_.find(value);
    const std::size_t producer = found == producer_of_.end() ? kBorder : found->second;
    if (producer != kBorder && consumer != kBorder) {
      producers_[consumer].push_back(producer);
      consumers_[producer].push_back(consumer);
    }
    const auto known = values_.find(value);
    if (known != values_.end() &&
        (!known->second.info.container.empty() || sub_byte_bits(known->second.info.dtype) != 0))
      inner_edges_.push_back({producer, consumer, value});
    return producer;
  }

  // The stage rises on each edge that leaves the claimed nodes, and never falls. So no path between two
  // claimed nodes of one stage goes through a node that is not claimed, and each stage can be a partition.
  int step(std::size_t producer, std::size_t consumer) const {
    return is_claimed(producer) && !is_claimed(consumer) ? 1 : 0;
  }

  void assign_stages() {
    for (std::size_t node = 0; node < stages_.size(); ++node) {
      stages_[node] = 0;
      for (const std::size_t producer : producers_[node])
        stages_[node] = std::max(stages_[node], stages_[producer] + step(producer, node));
    }
    for (std::size_t node = stages_.size(); node-- > 0;) {
      if (!follows_consumers_[node] || consumers_[node].empty()) continue;
      int latest = INT_MAX;
      for (const std::size_t consumer : consumers_[node])
        latest = std::min(latest, stages_[consumer] - step(node, consumer));
      stages_[node] = latest;
    }
  }

  /// Returns whether it refused any node.
  bool refuse_crossings() {
    bool refused = false;
    for (const auto& [producer, consumer, value] : inner_edges_) {
      if (is_claimed(producer) && is_claimed(consumer) && stages_[producer] == stages_[consumer]) continue;
      for (const std::size_t node : {producer, consumer}) {
        if (!is_claimed(node)) continue;
        refusals_[node] = text("'", value, "' is a ", values_.at(value).info.describe(),
                               ", which cannot pass between ONNX Runtime and the simulator");
        refused = true;
      }
    }
    return refused;
  }

  const Graph& graph_;
  const KnownValues& values_;
  Strings& refusals_;
  std::unordered_map<std::string_view, std::size_t> producer_of_;
  std::vector<std::vector<std::size_t>> producers_, consumers_;
  std::vector<bool> constant_nodes_, follows_consumers_;
  /// The edges whose values are no plain tensors, and so must lie within one partition or outside all.
  std::vector<Edge> inner_edges_;
  std::vector<int> stages_;
};

}  // namespace

std::vector<Partition> find_partitions(const Graph& graph, const KnownValues& values, Strings& refusals) {
  return Partitioner(graph, values, refusals).run();
}

}  // namespace nnpa::provider
