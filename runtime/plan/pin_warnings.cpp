// Says why a rule or a pin decided no node.
#include <algorithm>

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/plan/pins.hpp"

namespace nnpa::plan {
namespace {

std::string list_operands(const std::vector<TensorType>& operands) {
  Strings parts;
  for (const TensorType& operand : operands)
    parts.push_back(operand.dtype == DType::undefined ? "none" : operand.describe());
  return joined(parts);
}

/// Empty if the node followed any part of the pin. Staying on the host or in floats is always possible.
std::string why_not_followed(const NodePin& pin, const Node& node, const NodeOutcome& outcome) {
  if (!pin.on_device && pin.quantize != true) return "";
  if (!outcome.ran) return text("'", node.name, "' is folded or did not run");
  if (pin.on_device == false || (pin.on_device && outcome.on_device) ||
      (pin.quantize == true && outcome.quantized))
    return "";
  if (pin.on_device == true) return text("'", node.name, "' stays on the host (", outcome.reason, ")");
  return text("'", node.name, "' was not quantized");
}

}  // namespace

/// The subject that came closest to matching, and what it lacked. Empty if none has the rule's name.
std::string Pins::near_miss(std::size_t place) const {
  const Rule& rule = rules_[place];
  const auto names_node = [&](const Node* node) { return rule.name->matches(node->name); };
  std::string best;
  for (const auto& [key, subject] : subjects_) {
    if (subject.is_compiled && !rule.sees_compiled) continue;
    const auto label = [&subject = subject] {
      return text(subject.type, " '", subject.name, subject.is_renamed ? "_N'" : "'");
    };
    if (type_and_name_fit(place, subject)) {
      if (subject.rule == place) return text(label(), " is part of a node that an earlier rule decides");
      if (subject.rule && rule.operands_fit(subject.inputs, subject.outputs))
        return text("nnpa_ops_config[", *subject.rule, "] comes first for ", label());
      best = text(label(), " has the inputs (", list_operands(subject.inputs), ") and the outputs (",
                  list_operands(subject.outputs), ")");
    } else if (best.empty() && rule.name && rule.name->plain() != nullptr &&
               (name_fits(rule, subject) || *rule.name->plain() == subject.name ||
                std::ranges::any_of(subject.nodes, names_node))) {
      best = text(subject.is_compiled ? "after the compiler's rewrites, " : "", "the node of that name is ",
                  label(), subject.is_renamed ? ", where N is any number" : "");
    }
  }
  return best;
}

/// Empty if there is nothing to warn of.
std::string Pins::explain_miss(std::size_t place,
                               const std::function<NodeOutcome(const Node&)>& outcome) const {
  const Rule& rule = rules_[place];
  if (!rule.unknown_type.empty()) return "matches no node: " + rule.unknown_type;
  if (rule.name && rule.name->text().empty()) return "matches no node: its onnx_node_name is empty";
  const auto [known, is_new] = near_misses_.try_emplace(place);
  if (is_new) known->second = near_miss(place);
  if (!known->second.empty()) return "decided no node: " + known->second;

  // Rules are never tried on some nodes: those that are folded, and those that steer the run, such as a loop.
  std::string cause = rule.name ? "matches no node's name and type" : "matches no node's type";
  for (const Node* node : model_->nodes) {
    if (rule.name && rule.name->plain() != nullptr && !rule.name->matches(node->name)) continue;
    if (!type_and_name_fit(place, {"onnx." + node->op, node->name})) continue;
    const NodeOutcome result = outcome(*node);
    const bool steers = result.ran && std::ranges::none_of(subjects_, [&](const auto& entry) {
                          return std::ranges::count(entry.second.nodes, node) != 0;
                        });
    if (steers && rule.pin.on_device != true) return "";
    cause = text("decided no node: '", node->name, "' ",
                 !result.ran ? "is folded or did not run"
                 : steers    ? "always runs on the host"
                             : "has another type or name after the compiler's rewrites");
  }
  return cause;
}

Strings Pins::warnings(const std::function<NodeOutcome(const Node&)>& outcome) const {
  Strings warnings;
  bool asks_for_quantization = false;
  for (std::size_t place = 0; place < rules_.size(); ++place) {
    const Rule& rule = rules_[place];
    std::string cause;
    if (rule.decided.empty()) {
      cause = explain_miss(place, outcome);
    } else if (!rule.lists_operands) {
      // A rule that the compiler saved records where a node might run, so it is no mistake if the node does
      // not.
      Strings causes;
      for (const Node* node : rule.decided)
        causes.push_back(given_.contains(node->name) ? ""
                                                     : why_not_followed(rule.pin, *node, outcome(*node)));
      if (const std::string first = std::ranges::min(causes); !first.empty())
        cause = "decided no node: " + first;
    }
    if (!cause.empty())
      warnings.push_back(text("nnpa_ops_config[", place, "] of the configuration file ", cause));
    asks_for_quantization |= !rule.decided.empty() && rule.pin.quantize == true;
  }
  if (asks_for_quantization && imitates_compiler_ && !quantizes_)
    warnings.emplace_back(R"(onnx-mlir ignores "quantize": true unless --nnpa-quant-dynamic is given)");

  if (given_.empty()) return warnings;
  for (const Node* node : model_->nodes) {
    const auto given = given_.find(node->name);
    if (given == given_.end()) continue;
    if (const std::string cause = why_not_followed(given->second, *node, outcome(*node)); !cause.empty())
      warnings.push_back("a pin decided no node: " + cause);
  }
  return warnings;
}

}  // namespace nnpa::plan
