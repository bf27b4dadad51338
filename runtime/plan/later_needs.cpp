#include "nnpa/runtime/plan/later_needs.hpp"

#include <ranges>

#include "nnpa/runtime/plan/model_analysis.hpp"

namespace nnpa::plan {
namespace {

using passes::Need;

class NeedFinder {
 public:
  // A loop carries a need back to its body's end, so the walk is repeated until nothing changes.
  NeedsByName find(const std::vector<const Node*>& nodes) {
    for (const Node* node : nodes) {
      if (!passes::is_transparent(ops::traits_of(*node))) continue;
      for (const std::string& output : node->outputs) sources_[output] = &node->inputs;
    }
    for (const Node* node : nodes) find_tie(*node);
    for (changed_ = true; changed_;) {
      changed_ = false;
      for (const Node* node : std::views::reverse(nodes)) visit(*node);
    }
    return std::move(needs_);
  }

 private:
  void raise(const std::string& name, const Need& need) {
    if (need && !name.empty()) changed_ |= needs_[name].raise_to(need);
  }

  Need need_of(const std::string& name) const {
    const auto found = needs_.find(name);
    return found != needs_.end() ? found->second : Need();
  }

  void find_tie(const Node& node) {
    const auto sources_of = [&](const std::string& name) {
      const auto found = sources_.find(name);
      return found != sources_.end() && !name.empty() ? *found->second : Strings();
    };
    if (ops::traits_of(node).numerics.hazard != ops::Hazard::orders || node.inputs.size() != 2 ||
        !passes::share_a_source(node.inputs[0], node.inputs[1], sources_of))
      return;
    for (const std::string& input : node.inputs) raise(input, passes::need_of_tie(node));
  }

  void visit(const Node& node) {
    if (!is_if(node) && !is_loop(node)) return visit_operator(node);
    for (const Graph* graph : subgraphs_of(node)) {
      // A Loop's body takes the trip's number and the condition first, and gives the condition first.
      const std::size_t skipped = node.op == "Loop" ? 1 : 0;
      const auto raise_output = [&](std::size_t index, const Need& need) {
        if (index < graph->outputs.size()) raise(graph->outputs[index].name, need);
      };
      for (std::size_t i = 0; i < node.outputs.size(); ++i)
        raise_output(i + skipped, need_of(node.outputs[i]));
      for (std::size_t i = skipped; i < std::min(node.inputs.size(), graph->inputs.size()); ++i) {
        const Need need = need_of(graph->inputs[i].name);
        raise(node.inputs[i], need);
        raise_output(i - skipped, need);
      }
    }
  }

  void visit_operator(const Node& node) {
    const ops::Operator& definition = *ops::Registry::instance().find(node);
    const ops::Traits& traits = definition.traits;
    Need passed_on;
    if (passes::is_transparent(traits)) {
      for (const std::string& output : node.outputs) passed_on.raise_to(need_of(output));
      if (passed_on.kind == Need::Kind::range && passes::can_make_tiny(traits)) passed_on = {};
    }
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (std::ranges::count(definition.shape_inputs, i) != 0) continue;
      raise(node.inputs[i], passed_on);
      raise(node.inputs[i], passes::own_need(node, definition, i, node));
      // A fallback cannot reach back into an earlier region for operands that are still good.
      if (traits.numerics.singular_input == i && !passes::can_make_tiny(traits)) {
        raise(node.inputs[i],
              {Need::Kind::range, text("its result reaches ", node.op, " in node '", node.name, "'")});
      }
    }
  }

  /// For a value that a transparent node computes, that node's operands.
  std::unordered_map<std::string, const Strings*> sources_;
  NeedsByName needs_;
  bool changed_ = false;
};

}  // namespace

NeedsByName find_needs(const std::vector<const Node*>& nodes) { return NeedFinder().find(nodes); }

}  // namespace nnpa::plan
