#include "nnpa/runtime/plan/graph_cursor.hpp"

#include <ranges>
#include <unordered_map>

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/plan/specialize.hpp"

namespace nnpa::plan {

struct GraphCursor::Layout {
  struct Slot {
    Entry entry;
    /// For an If, the place of its else-branch. For any other entry, it is empty and follows the entry.
    Range otherwise;
  };

  explicit Layout(const Graph& whole) : graph(&whole) {
    add_nodes(whole);
    for (const ValueInfo& output : whole.outputs) readers[output.name].push_back(slots.size());
  }

  void add(Entry entry, const Strings& read) {
    for (const std::string& name : read) readers[name].push_back(slots.size());
    slots.push_back({entry, {slots.size() + 1, slots.size() + 1}});
  }

  void add_branch(const Node& node, const char* attribute) {
    const Graph* branch = at_place(describe(node), [&] { return &node.attributes.graph(attribute); });
    add_nodes(*branch);
    Strings results;
    for (const ValueInfo& output : branch->outputs) results.push_back(output.name);
    add({&node, branch}, results);
  }

  void add_nodes(const Graph& from) {
    for (const Node& node : from.nodes) {
      add({&node}, is_if(node) ? node.inputs : values_read(node));
      if (!is_if(node)) continue;
      const std::size_t own = slots.size() - 1;
      add_branch(node, "then_branch");
      const std::size_t middle = slots.size();
      add_branch(node, "else_branch");
      slots[own].otherwise = {middle, slots.size()};
    }
  }

  const Graph* graph;
  std::vector<Slot> slots;
  /// The positions at which each value is read, in order.
  std::unordered_map<std::string, std::vector<std::size_t>> readers;
};

GraphCursor::GraphCursor(const Graph& graph) : layout_(std::make_shared<Layout>(graph)) {}

const Graph& GraphCursor::graph() const { return *layout_->graph; }
bool GraphCursor::at_end() const { return !layout_ || position_ == layout_->slots.size(); }
const GraphCursor::Entry& GraphCursor::entry() const { return layout_->slots[position_].entry; }

void GraphCursor::advance() {
  position_ = layout_->slots[position_].otherwise.end;
  skip_untaken();
}

void GraphCursor::enter_branch(bool then_branch) {
  const Range otherwise = layout_->slots[position_].otherwise;
  if (then_branch) untaken_.push_back(otherwise);
  position_ = then_branch ? position_ + 1 : otherwise.begin;
}

void GraphCursor::skip_untaken() {
  if (untaken_.empty() || position_ != untaken_.back().begin) return;
  position_ = untaken_.back().end;
  untaken_.pop_back();
}

bool GraphCursor::is_read_from_here(const std::string& name) const {
  const auto found = layout_->readers.find(name);
  if (found == layout_->readers.end()) return false;
  for (const std::size_t reader : std::views::reverse(found->second)) {
    const auto holds = [&](Range range) { return reader >= range.begin && reader < range.end; };
    if (std::ranges::none_of(untaken_, holds)) return reader >= position_;
  }
  return false;
}

}  // namespace nnpa::plan
