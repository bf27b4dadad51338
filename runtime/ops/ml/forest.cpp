#include "nnpa/runtime/ops/ml/forest.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "nnpa/runtime/ops/ml/scores.hpp"

namespace nnpa::ops {
namespace {

constexpr std::uint8_t kBelow = 1, kAt = 2, kAbove = 4, kUnordered = 8, kInSet = 16;

struct BranchMode {
  std::string_view name;
  std::uint8_t accepts;
};

// In the order of TreeEnsemble's codes.
constexpr auto kBranchModes = std::to_array<BranchMode>({{"BRANCH_LEQ", kBelow | kAt},
                                                         {"BRANCH_LT", kBelow},
                                                         {"BRANCH_GTE", kAbove | kAt},
                                                         {"BRANCH_GT", kAbove},
                                                         {"BRANCH_EQ", kAt},
                                                         {"BRANCH_NEQ", kBelow | kAbove | kUnordered},
                                                         {"BRANCH_MEMBER", kInSet}});

Index branch_mode_named(const std::string& name) {
  for (Index mode = 0; mode < std::ssize(kBranchModes); ++mode) {
    if (kBranchModes[mode].name == name && kBranchModes[mode].accepts != kInSet) return mode;
  }
  fail("the node mode \"", name, "\" is unknown");
}

// A list of `count` integers. An optional one that is missing is all zeros.
Ints tree_list(const NodeView& node, const std::string& name, std::size_t count, bool optional = false) {
  Ints list = node.attributes().ints(name);
  if (optional && list.empty()) list.resize(count);
  require(list.size() == count && count < INT32_MAX, "the attribute ", name, " has ", list.size(),
          " entries, not ", count);
  return list;
}

// Finds a node's position in the lists from its tree and its id.
class TreeNodeIndex {
 public:
  TreeNodeIndex(const Ints& trees, const Ints& ids) {
    for (Index i = 0; i < std::ssize(trees); ++i) entries_.push_back({trees[i], ids[i], i});
    if (!std::is_sorted(entries_.begin(), entries_.end())) std::sort(entries_.begin(), entries_.end());
  }

  Index find(Index tree, Index id) const {
    const auto found = std::lower_bound(entries_.begin(), entries_.end(), Entry{tree, id, 0});
    require(found != entries_.end() && (*found)[0] == tree && (*found)[1] == id, "tree ", tree,
            " has no node ", id);
    return (*found)[2];
  }

  /// Each tree's root is the node of it that is listed first.
  Ints roots() const {
    Ints result;
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      if (i == 0 || entries_[i][0] != entries_[i - 1][0]) result.push_back(entries_[i][2]);
      result.back() = std::min(result.back(), entries_[i][2]);
    }
    return result;
  }

 private:
  using Entry = std::array<Index, 3>;
  std::vector<Entry> entries_;
};

}  // namespace

Forest Forest::from_node_ids(const NodeView& node, const std::string& prefix, Index features, Index targets) {
  const std::vector<double> thresholds = real_list(node, "nodes_values"),
                            weights = real_list(node, prefix + "_weights");
  const std::size_t count = thresholds.size();
  const Strings modes = node.attributes().strings("nodes_modes");
  require(modes.size() == count, modes.size(), " node modes do not fit ", count, " node values");
  const Ints trees = tree_list(node, "nodes_treeids", count),
             tested = tree_list(node, "nodes_featureids", count);
  const Ints if_true = tree_list(node, "nodes_truenodeids", count),
             if_false = tree_list(node, "nodes_falsenodeids", count);
  const Ints nan_is_true = tree_list(node, "nodes_missing_value_tracks_true", count, true);
  const TreeNodeIndex index(trees, tree_list(node, "nodes_nodeids", count));

  Forest forest;
  std::vector<Link> links(count);
  Link leaves = 0;
  for (std::size_t i = 0; i < count; ++i) {
    links[i] = modes[i] == "LEAF" ? ~leaves++ : static_cast<Link>(forest.branches_.size());
    if (links[i] >= 0)
      forest.add_branch(branch_mode_named(modes[i]), nan_is_true[i] != 0, tested[i], features, thresholds[i]);
  }
  for (std::size_t i = 0; i < count; ++i) {
    if (links[i] < 0) continue;
    forest.branches_[links[i]].next[0] = links[index.find(trees[i], if_false[i])];
    forest.branches_[links[i]].next[1] = links[index.find(trees[i], if_true[i])];
  }
  for (const Index root : index.roots()) forest.roots_.push_back(links[root]);

  // A counting sort of the votes by leaf. Some converters give branches votes too, which never count.
  const Ints vote_trees = tree_list(node, prefix + "_treeids", weights.size());
  const Ints vote_nodes = tree_list(node, prefix + "_nodeids", weights.size());
  const Ints vote_targets = tree_list(node, prefix + "_ids", weights.size());
  std::vector<Link> voters;
  forest.leaf_starts_.resize(leaves + 1);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    voters.push_back(links[index.find(vote_trees[i], vote_nodes[i])]);
    if (voters[i] < 0) ++forest.leaf_starts_[~voters[i]];
  }
  std::partial_sum(forest.leaf_starts_.begin(), forest.leaf_starts_.end(), forest.leaf_starts_.begin());
  forest.votes_.resize(forest.leaf_starts_.back());
  for (std::size_t i = weights.size(); i-- > 0;) {
    if (voters[i] < 0) forest.votes_[--forest.leaf_starts_[~voters[i]]] = {vote_targets[i], weights[i]};
  }
  forest.check(targets);
  return forest;
}

Forest Forest::from_positions(const NodeView& node, Index features, Index targets) {
  const Attributes& attributes = node.attributes();
  const std::vector<double> thresholds = attributes.tensor("nodes_splits").to_doubles();
  const std::vector<double> weights = attributes.tensor("leaf_weights").to_doubles();
  const std::size_t count = thresholds.size();
  const Ints modes = attributes.tensor("nodes_modes").to_ints(),
             tested = tree_list(node, "nodes_featureids", count);
  require(modes.size() == count, modes.size(), " node modes do not fit ", count, " splits");
  const Ints nan_is_true = tree_list(node, "nodes_missing_value_tracks_true", count, true);
  const auto link = [&](Index position, bool is_leaf) {
    require(position >= 0 && position < static_cast<Index>(is_leaf ? weights.size() : count), "there is no ",
            is_leaf ? "leaf " : "node ", position);
    return static_cast<Link>(is_leaf ? ~position : position);
  };

  Forest forest;
  const std::vector<double> members = real_list(node, "membership_values", "");
  auto next_member = members.begin();
  for (std::size_t i = 0; i < count; ++i) {
    forest.add_branch(modes[i], nan_is_true[i] != 0, tested[i], features, thresholds[i]);
    if ((forest.branches_[i].accepts & kInSet) == 0) continue;
    require(next_member != members.end(), "node ", i, " has no set in membership_values");
    const auto end = std::find_if(next_member, members.end(), [](double value) { return std::isnan(value); });
    forest.branches_[i].threshold = static_cast<double>(forest.sets_.size());
    forest.sets_.emplace_back(next_member, end);
    next_member = end == members.end() ? end : end + 1;
  }
  for (const int side : {0, 1}) {
    const std::string stem = side == 0 ? "nodes_false" : "nodes_true";
    const Ints next = tree_list(node, stem + "nodeids", count),
               is_leaf = tree_list(node, stem + "leafs", count);
    for (std::size_t i = 0; i < count; ++i) forest.branches_[i].next[side] = link(next[i], is_leaf[i] != 0);
  }
  for (const Index root : attributes.ints("tree_roots")) forest.roots_.push_back(link(root, false));
  const Ints vote_targets = tree_list(node, "leaf_targetids", weights.size());
  for (std::size_t i = 0; i < weights.size(); ++i) forest.votes_.push_back({vote_targets[i], weights[i]});
  forest.leaf_starts_.resize(weights.size() + 1);
  std::iota(forest.leaf_starts_.begin(), forest.leaf_starts_.end(), 0);
  forest.check(targets);
  return forest;
}

void Forest::add_branch(Index mode, bool nan_is_true, Index feature, Index features, double threshold) {
  require(mode >= 0 && mode < std::ssize(kBranchModes), "the node mode ", mode, " is unknown");
  require(feature >= 0 && feature < std::min<Index>(features, INT32_MAX), "a tree tests feature ", feature,
          ", but the input has ", features);
  branches_.push_back(
      {.threshold = threshold,
       .feature = static_cast<std::int32_t>(feature),
       .accepts = static_cast<std::uint8_t>(kBranchModes[mode].accepts | (nan_is_true ? kUnordered : 0))});
}

// Visits parents before children. That finds cycles, and gives each branch's chance of being reached.
void Forest::check(Index targets) {
  for (const Vote& vote : votes_)
    require(vote.target >= 0 && vote.target < targets, "a leaf votes for score ", vote.target, " of ",
            targets);
  std::vector<Index> parents(branches_.size());
  std::vector<double> reached(branches_.size());
  for (const Branch& branch : branches_) {
    for (const Link next : branch.next) {
      if (next >= 0) ++parents[next];
    }
  }
  for (const Link root : roots_) {
    if (root >= 0) ++reached[root];
  }
  std::vector<Link> order;
  for (Link i = 0; i < std::ssize(branches_); ++i) {
    if (parents[i] == 0) order.push_back(i);
  }
  for (std::size_t i = 0; i < order.size(); ++i) {
    for (const Link next : branches_[order[i]].next) {
      if (next < 0) continue;
      reached[next] += reached[order[i]] / 2;
      if (--parents[next] == 0) order.push_back(next);
    }
  }
  require(order.size() == branches_.size(), "a tree has a cycle");
  steps_ = std::ssize(roots_) + std::llround(std::accumulate(reached.begin(), reached.end(), 0.0));
}

inline Forest::Link Forest::follow(const Branch& branch, const double* features) const {
  const double x = features[branch.feature], threshold = branch.threshold;
  if ((branch.accepts & kInSet) != 0 && !std::isnan(x)) [[unlikely]] {
    const std::vector<double>& set = sets_[static_cast<std::size_t>(threshold)];
    return branch.next[std::find(set.begin(), set.end(), x) != set.end() ? 1 : 0];
  }
  // 0 below, 1 at, 2 above and 3 unordered, without a branch to mispredict.
  const int outcome = static_cast<int>(!(x < threshold)) + static_cast<int>(!(x <= threshold)) +
                      static_cast<int>(std::isnan(x));
  return branch.next[(branch.accepts >> outcome) & 1];
}

void Forest::score(const double* features, TreeAggregate aggregate, std::span<double> scores) const {
  const bool sums = aggregate == TreeAggregate::sum || aggregate == TreeAggregate::average;
  // fmin and fmax pass over NaN, so it marks a target without votes.
  std::fill(scores.begin(), scores.end(), sums ? 0 : NAN);
  // Several trees descend together, so that their loads overlap.
  constexpr std::size_t kTogether = 8;
  for (std::size_t first = 0; first < roots_.size(); first += kTogether) {
    Link buffer[kTogether];
    const std::span links(buffer, std::min(kTogether, roots_.size() - first));
    std::copy_n(roots_.data() + first, links.size(), buffer);
    for (bool descending = true; descending;) {
      descending = false;
      for (Link& link : links) {
        if (link >= 0) link = follow(branches_[link], features);
        descending |= link >= 0;
      }
    }
    for (const Link leaf : links) {
      for (Index i = leaf_starts_[~leaf]; i < leaf_starts_[~leaf + 1]; ++i) {
        double& score = scores[votes_[i].target];
        const double weight = votes_[i].weight;
        score = sums
                    ? score + weight
                    : (aggregate == TreeAggregate::min ? std::fmin(score, weight) : std::fmax(score, weight));
      }
    }
  }
  for (double& score : scores) {
    if (aggregate == TreeAggregate::average && !roots_.empty()) score /= static_cast<double>(roots_.size());
    if (!sums && std::isnan(score)) score = 0;
  }
}

}  // namespace nnpa::ops
