#include "nnpa/runtime/studies/node_groups.hpp"

#include "nnpa/runtime/graph/graph.hpp"
#include "nnpa/runtime/graph/messages.hpp"

namespace nnpa {
namespace {

template <typename Key>
std::vector<GroupSet> sets_of(const std::map<Key, GroupSet>& by_key) {
  std::vector<GroupSet> sets;
  sets.reserve(by_key.size());
  for (const auto& entry : by_key) sets.push_back(entry.second);
  return sets;
}

}  // namespace

NodeGroups::NodeGroups(const Model& model, const Report& report) {
  for (const NodeReport& node : report.nodes) {
    if (node.unit == "folded" || !node.fused_into.empty()) continue;
    group_of_node_[node.name] = groups_.size();
    groups_.push_back({node, {node.name}});
  }
  for (const NodeReport& node : report.nodes) {
    const auto carrier = group_of_node_.find(node.fused_into);
    if (carrier == group_of_node_.end()) continue;
    group_of_node_[node.name] = carrier->second;
    groups_[carrier->second].members.push_back(node.name);
  }
  std::map<std::string, std::size_t> group_of_value;
  connect(model.graph(), group_of_value);
  assign_kinds();
}

void NodeGroups::connect(const Graph& graph, std::map<std::string, std::size_t>& group_of_value) {
  for (const Node& node : graph.nodes) {
    for (const auto& entry : node.attributes.entries()) {
      if (const auto* body = std::get_if<std::shared_ptr<const Graph>>(&entry.second))
        connect(**body, group_of_value);
    }
    const auto group = group_of_node_.find(node.name);
    if (group == group_of_node_.end()) continue;
    for (const std::string& input : node.inputs) {
      const auto producer = group_of_value.find(input);
      if (producer == group_of_value.end() || producer->second == group->second) continue;
      groups_[group->second].producers.insert(producer->second);
      groups_[producer->second].consumers.insert(group->second);
    }
    for (const std::string& output : node.outputs) {
      if (!output.empty()) group_of_value[output] = group->second;
    }
  }
}

void NodeGroups::assign_kinds() {
  const auto describe_neighbours = [&](const GroupSet& neighbours) {
    std::vector<std::string> words;
    for (const std::size_t index : neighbours)
      words.push_back(text(groups_[index].carrier.op, " ", groups_[index].carrier.unit));
    std::ranges::sort(words);
    return joined(words);
  };
  std::map<std::string, std::size_t> kinds;
  for (NodeGroup& group : groups_) {
    const NodeReport& node = group.carrier;
    const std::string key =
        text(node.op, " ", node.unit, " ", node.shape.value_or(Shape()), " ", node.macs.total(), " from ",
             describe_neighbours(group.producers), " to ", describe_neighbours(group.consumers));
    group.kind = kinds.emplace(key, kinds.size()).first->second;
  }
}

GroupSet NodeGroups::where(const std::function<bool(const NodeReport&)>& holds) const {
  GroupSet set;
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    if (holds(groups_[index].carrier)) set.insert(index);
  }
  return set;
}

std::vector<GroupSet> NodeGroups::by_kind(const GroupSet& set) const {
  std::map<std::size_t, GroupSet> parts;
  for (const std::size_t index : set) parts[groups_[index].kind].insert(index);
  return sets_of(parts);
}

std::vector<GroupSet> NodeGroups::by_island(const GroupSet& set) const {
  std::map<std::set<std::size_t>, GroupSet> parts;
  for (GroupSet unvisited = set; !unvisited.empty();) {
    std::vector<std::size_t> island = {unvisited.extract(unvisited.begin()).value()};
    std::set<std::size_t> kinds;
    for (std::size_t next = 0; next < island.size(); ++next) {
      const NodeGroup& group = groups_[island[next]];
      kinds.insert(group.kind);
      for (const GroupSet* neighbours : {&group.producers, &group.consumers}) {
        std::ranges::copy_if(*neighbours, std::back_inserter(island),
                             [&](std::size_t neighbour) { return unvisited.erase(neighbour) != 0; });
      }
    }
    parts[kinds].insert(island.begin(), island.end());
  }
  return sets_of(parts);
}

std::vector<double> NodeGroups::seconds_in(const Report& report) const {
  std::vector<double> seconds(groups_.size());
  for (const NodeReport& node : report.nodes) {
    if (const auto group = group_of_node_.find(node.name); group != group_of_node_.end())
      seconds[group->second] += node.seconds;
  }
  return seconds;
}

SessionOptions NodeGroups::pinned(SessionOptions options, const GroupSet& set, const NodePin& pin) const {
  for (const std::size_t index : set) {
    for (const std::string& member : groups_[index].members) {
      if (pin.on_device) options.pins[member].on_device = pin.on_device;
      if (pin.quantize) options.pins[member].quantize = pin.quantize;
    }
  }
  return options;
}

std::vector<std::string> NodeGroups::names(const GroupSet& set) const {
  std::vector<std::string> names;
  names.reserve(set.size());
  for (const std::size_t index : set) names.push_back(groups_[index].carrier.name);
  return names;
}

std::string NodeGroups::describe(const GroupSet& set) const {
  constexpr std::size_t kMostOperators = 4;
  std::map<std::string, std::size_t> counts;
  for (const std::size_t index : set) ++counts[groups_[index].carrier.op];
  std::vector<std::pair<std::string, std::size_t>> commonest(counts.begin(), counts.end());
  std::ranges::stable_sort(commonest, std::greater(), [](const auto& entry) { return entry.second; });
  std::vector<std::string> words;
  for (const auto& [op, count] : std::span(commonest).first(std::min(commonest.size(), kMostOperators)))
    words.push_back(text(count, " ", op));
  if (commonest.size() > kMostOperators) words.emplace_back("...");
  return text(set.size(), set.size() == 1 ? " node (" : " nodes (", joined(words), ")");
}

}  // namespace nnpa
