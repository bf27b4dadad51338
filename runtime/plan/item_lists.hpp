// The sequences of a region whose items the planner knows.
//
// Exporters write torch.split and the like as a sequence that is at once read at constant positions. Such a
// sequence is only a list of the program's values, so it costs nothing and does not end the region.
#pragma once

#include <map>
#include <optional>

#include "nnpa/runtime/passes/program.hpp"

namespace nnpa::plan {

class ItemLists {
 public:
  /// Gives the program's value for a name that is no list.
  using Lookup = std::function<passes::ValueId(const std::string&)>;

  ItemLists(passes::Program& program, Lookup lookup) : program_(program), lookup_(std::move(lookup)) {}

  /// Whether `take` can do the node's work: it makes a list, or reads one at a constant position.
  bool can_take(const Node& node, const ops::Operator& definition) const;
  /// Returns the node's output if that is a tensor. The split of a SplitToSequence must be known.
  std::optional<passes::ValueId> take(const Node& node, const ops::Operator& definition);

  /// Null unless the value is a list.
  const passes::ValueIds* find(const std::string& name) const;
  void set(const std::string& name, passes::ValueIds items);
  const std::map<std::string, passes::ValueIds>& all() const { return lists_; }

 private:
  passes::ValueId operand(const Node& node, std::size_t input) const;
  Tensor elements(const Node& node, std::size_t input) const;
  passes::ValueIds make_list(const Node& node);

  passes::Program& program_;
  Lookup lookup_;
  std::map<std::string, passes::ValueIds> lists_;
};

}  // namespace nnpa::plan
