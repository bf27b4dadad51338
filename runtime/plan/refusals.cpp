#include "nnpa/runtime/plan/refusals.hpp"

#include "nnpa/runtime/graph/messages.hpp"

namespace nnpa::plan {

void Refusals::add(const Node& node, std::string message) {
  messages_.push_back(std::move(message));
  withhold_outputs(node);
}

bool Refusals::blocks(const Node& node, const Graph* taken_branch) {
  if (withheld_.empty()) return false;
  const auto is_withheld = [&](const std::string& name) { return withheld_.contains(name); };
  if (taken_branch != nullptr ? std::ranges::none_of(taken_branch->outputs, is_withheld, &ValueInfo::name)
                              : std::ranges::none_of(values_read(node), is_withheld)) {
    return false;
  }
  withhold_outputs(node);
  ++unchecked_;
  return true;
}

void Refusals::raise() const {
  if (messages_.empty()) return;
  const bool several = messages_.size() > 1;
  const std::string caveat = unchecked_ == 0 ? ""
                                             : text("\n  Not checked: ", unchecked_,
                                                    unchecked_ == 1 ? " node" : " nodes", " downstream");
  unsupported(several ? "these nodes are not supported:\n  " : "", joined(messages_, "\n  "), caveat);
}

void Refusals::withhold_outputs(const Node& node) {
  for (const std::string& name : node.outputs) {
    if (!name.empty()) withheld_.insert(name);
  }
}

}  // namespace nnpa::plan
