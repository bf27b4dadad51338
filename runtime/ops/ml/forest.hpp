// Decision trees, read from either of ONNX's two spellings into one form.
#pragma once

#include "nnpa/runtime/ops/support/movement.hpp"

namespace nnpa::ops {

/// In the order of TreeEnsemble's codes.
enum class TreeAggregate : std::uint8_t { average, sum, min, max };

class Forest {
 public:
  struct Vote {
    Index target;
    double weight;
  };

  /// From TreeEnsembleClassifier's or TreeEnsembleRegressor's attributes, where nodes go by tree and id.
  /// `prefix` starts the names of the leaves' lists.
  static Forest from_node_ids(const NodeView& node, const std::string& prefix, Index features, Index targets);
  /// From TreeEnsemble's attributes, where nodes go by position.
  static Forest from_positions(const NodeView& node, Index features, Index targets);

  /// One score a target; zero where no tree votes.
  void score(const double* features, TreeAggregate aggregate, std::span<double> scores) const;

  const std::vector<Vote>& votes() const { return votes_; }
  /// The branches and leaves that a row visits, if each branch goes either way equally often.
  Index steps() const { return steps_; }

 private:
  /// A branch's position, or the complement of a leaf's.
  using Link = std::int32_t;

  struct Branch {
    /// For a test of membership, the set's position.
    double threshold;
    /// If false, and if true.
    Link next[2];
    std::int32_t feature;
    /// The outcomes of comparing the feature with the threshold that count as true.
    std::uint8_t accepts;
  };

  void add_branch(Index mode, bool nan_is_true, Index feature, Index features, double threshold);
  void check(Index targets);
  Link follow(const Branch& branch, const double* features) const;

  std::vector<Link> roots_;
  std::vector<Branch> branches_;
  std::vector<std::vector<double>> sets_;
  /// Leaf i has the votes [leaf_starts_[i], leaf_starts_[i + 1]).
  std::vector<Index> leaf_starts_;
  std::vector<Vote> votes_;
  Index steps_ = 0;
};

}  // namespace nnpa::ops
