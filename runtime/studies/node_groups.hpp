// The nodes of a run as a search over pins sees them: with what is fused into them, and with their
// neighbours.
#pragma once

#include <set>

#include "nnpa/runtime/session/session.hpp"

namespace nnpa {

/// A node that does work, and those fused into it. They are pinned together.
struct NodeGroup {
  NodeReport carrier;
  /// The carrier's name among them.
  std::vector<std::string> members;
  std::set<std::size_t> producers, consumers;
  /// Equal for groups that do the same work among the same neighbours, as in a repeated layer.
  std::size_t kind = 0;
};

/// Indices of groups.
using GroupSet = std::set<std::size_t>;

class NodeGroups {
 public:
  NodeGroups(const Model& model, const Report& report);

  const NodeGroup& operator[](std::size_t index) const { return groups_[index]; }
  GroupSet where(const std::function<bool(const NodeReport&)>& holds) const;

  /// Parts the set into groups of one kind.
  std::vector<GroupSet> by_kind(const GroupSet& set) const;
  /// Parts the set into connected pieces, and joins the pieces that are made of the same kinds.
  std::vector<GroupSet> by_island(const GroupSet& set) const;

  /// Each group's time in another run of the model.
  std::vector<double> seconds_in(const Report& report) const;
  /// Adds what `pin` says to the pins of the set's members.
  SessionOptions pinned(SessionOptions options, const GroupSet& set, const NodePin& pin) const;

  /// The carriers' names.
  std::vector<std::string> names(const GroupSet& set) const;
  /// As "12 nodes (8 Add, 4 Relu)".
  std::string describe(const GroupSet& set) const;

 private:
  void connect(const Graph& graph, std::map<std::string, std::size_t>& group_of_value);
  void assign_kinds();

  std::vector<NodeGroup> groups_;
  std::map<std::string, std::size_t> group_of_node_;
};

}  // namespace nnpa
