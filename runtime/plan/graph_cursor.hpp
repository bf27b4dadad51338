// The order in which the planner takes a graph's nodes, and how far it has come.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "nnpa/runtime/graph/graph.hpp"

namespace nnpa::plan {

/// A place in a graph whose Ifs are laid out in line: the If, its then-branch, and its else-branch. Copies
/// are cheap, so that a graph of many regions costs no more for each than a graph of few.
class GraphCursor {
 public:
  struct Entry {
    const Node* node = nullptr;
    /// Set where a branch of the If `node` ends. All that is left for the If to do there is to take that
    /// branch's outputs as its own.
    const Graph* taken_branch = nullptr;
  };

  /// At the end of no graph.
  GraphCursor() = default;
  /// At the start of `graph`, which must outlive it.
  explicit GraphCursor(const Graph& graph);

  const Graph& graph() const;
  bool at_end() const;
  const Entry& entry() const;
  /// Goes to the next entry. From an If, that is the one after both of its branches.
  void advance();
  /// From an If, goes to the first entry of one branch.
  void enter_branch(bool then_branch);

  /// Whether this entry or a later one reads the value, or it is an output of the graph.
  bool is_read_from_here(const std::string& name) const;

 private:
  struct Layout;
  struct Range {
    std::size_t begin, end;
  };

  void skip_untaken();

  std::shared_ptr<const Layout> layout_;
  std::size_t position_ = 0;
  /// The else-branches of the Ifs whose then-branches the cursor is in, with the innermost last.
  std::vector<Range> untaken_;
};

}  // namespace nnpa::plan
