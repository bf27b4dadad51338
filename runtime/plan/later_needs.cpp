#include "nnpa/runtime/plan/later_needs.hpp"

#include "nnpa/runtime/plan/model_analysis.hpp"

namespace nnpa::plan {
namespace {

using passes::Need;

class NeedFinder {
 public:
  NeedsByName find(const std::vector<const Node*>& nodes) {
    for (const Node* node : nodes) {
      if (is_if(*node) || is_loop(*node)) {
        link_subgraphs(*node);
      } else {
        link_operands(*node);
      }
    }
    for (const Node* node : nodes) find_own_needs(*node);
    while (!pending_.empty()) {
      const std::string name = std::move(pending_.back());
      pending_.pop_back();
      const Need need = needs_.at(name);
      const Sources& sources = sources_[name];
      if (need.kind == Need::Kind::range && sources.can_make_tiny) continue;
      for (const std::string& source : sources.names) raise(source, need);
    }
    return std::move(needs_);
  }

 private:
  // The values whose numbers a value is made of, with no layer between.
  struct Sources {
    Strings names;
    bool can_make_tiny = false;
  };

  void link(const std::string& value, const std::string& source) {
    if (!source.empty()) sources_[value].names.push_back(source);
  }

  void link_operands(const Node& node) {
    const ops::Operator& definition = *ops::Registry::instance().find(node);
    if (!passes::is_transparent(definition.traits)) return;
    for (const std::string& output : node.outputs) {
      sources_[output].can_make_tiny = passes::can_make_tiny(definition.traits);
      for (std::size_t i = 0; i < node.inputs.size(); ++i) {
        if (std::ranges::count(definition.shape_inputs, i) == 0) link(output, node.inputs[i]);
      }
    }
  }

  void link_subgraphs(const Node& node) {
    // A Loop's body takes the trip's number before all else, and gives the condition before all else.
    const std::size_t skipped = node.op == "Loop" ? 1 : 0;
    for (const Graph* graph : subgraphs_of(node)) {
      const auto link_to_output = [&](const std::string& value, std::size_t index) {
        if (index < graph->outputs.size()) link(value, graph->outputs[index].name);
      };
      for (std::size_t i = 0; i < node.outputs.size(); ++i) link_to_output(node.outputs[i], i + skipped);
      for (std::size_t i = skipped; i < std::min(node.inputs.size(), graph->inputs.size()); ++i) {
        link(graph->inputs[i].name, node.inputs[i]);
        link_to_output(graph->inputs[i].name, i - skipped);
      }
    }
  }

  void raise(const std::string& name, const Need& need) {
    if (need && !name.empty() && needs_[name].raise_to(need)) pending_.push_back(name);
  }

  void find_own_needs(const Node& node) {
    const ops::Operator* definition = ops::Registry::instance().find(node);
    if (definition == nullptr) return;
    const ops::Numerics& numerics = definition->traits.numerics;
    const bool is_tie = numerics.hazard == ops::Hazard::orders && node.inputs.size() == 2 &&
                        passes::share_a_source(node.inputs[0], node.inputs[1],
                                               [&](const std::string& name) { return sources_[name].names; });
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      raise(node.inputs[i],
            is_tie ? passes::need_of_tie(node) : passes::own_need(node, *definition, i, node));
      // A fallback cannot reach back into an earlier region for operands that are still good.
      if (numerics.singular_input == i && !passes::can_make_tiny(definition->traits)) {
        raise(node.inputs[i],
              {Need::Kind::range, text("its result reaches ", node.op, " in node '", node.name, "'")});
      }
    }
  }

  std::unordered_map<std::string, Sources> sources_;
  NeedsByName needs_;
  /// The values whose sources have yet to hear of their need.
  Strings pending_;
};

}  // namespace

NeedsByName find_needs(const std::vector<const Node*>& nodes) { return NeedFinder().find(nodes); }

}  // namespace nnpa::plan
