#include "nnpa/runtime/plan/model_warnings.hpp"

#include <iterator>

#include "nnpa/runtime/ops/operator.hpp"
#include "nnpa/runtime/passes/unread_attributes.hpp"

namespace nnpa::plan {
namespace {

/// Null for a node that is prepared in a plan.
const Strings* attributes_read_between_plans(const Node& node) {
  static const Strings branches{"then_branch", "else_branch"}, loop{"body"},
      scan{"body",
           "num_scan_inputs",
           "directions",
           "scan_input_axes",
           "scan_input_directions",
           "scan_output_axes",
           "scan_output_directions"};
  if (is_if(node)) return &branches;
  if (is_loop(node)) return node.op == "Scan" ? &scan : &loop;
  const ops::Operator& definition = *ops::Registry::instance().find(node);
  return definition.evaluate || definition.evaluates_lazily ? &definition.known_attributes : nullptr;
}

}  // namespace

Strings model_warnings(const Graph& graph, const ModelAnalysis& analysis) {
  Strings warnings = graph.warnings;
  for (const Node* node : analysis.nodes) {
    const Strings* known = attributes_read_between_plans(*node);
    if (known == nullptr) continue;
    Strings given;
    for (const auto& entry : node->attributes.entries()) given.push_back(entry.first);
    std::ranges::move(passes::unread_attribute_warnings(*node, given, *known), std::back_inserter(warnings));
  }
  return warnings;
}

}  // namespace nnpa::plan
