#include "nnpa/runtime/plan/pins.hpp"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <unordered_set>

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/plan/compiled_names.hpp"

namespace nnpa::plan {
namespace {

/// The compiler lists every operand that an operator can have, and a model may leave out the last ones.
void add_absent_operands(const passes::CompiledNode& compiled, std::vector<TensorType>& inputs,
                         std::vector<TensorType>& outputs) {
  const auto& operators = ops::Registry::instance().operators();
  const auto found = operators.find(compiled.type);
  if (found == operators.end() || found->second.max_inputs == ops::kVariadic) return;
  inputs.resize(std::max(inputs.size(), found->second.max_inputs));
  // Operators do not declare how many results they can have, and few have optional ones.
  static const std::map<std::string, std::size_t> kResults{
      {"Dropout", 2}, {"GRU", 2}, {"LSTM", 3}, {"LayerNormalization", 3}, {"RNN", 2}};
  if (const auto results = kResults.find(compiled.type); results != kResults.end())
    outputs.resize(std::max(outputs.size(), results->second));
}

std::vector<TensorType> concrete_types(const passes::Program& program, const passes::ValueIds& values) {
  std::vector<TensorType> types;
  for (const passes::ValueId value : values)
    types.push_back(value == passes::kAbsent ? TensorType{} : program.type(value));
  return types;
}

}  // namespace

Pins::Pins(const SessionOptions& options, const ModelAnalysis& model)
    : model_(&model),
      given_(options.pins),
      imitates_compiler_(options.stack != StackKind::nnpa_sim),
      quantizes_(options.quantization.has_value()) {
  if (given_.empty() && options.config_file.empty()) return;
  std::unordered_set<std::string_view> names;
  for (const Node* node : model.nodes) names.insert(node->name);
  for (const auto& pin : given_)
    require(names.contains(pin.first), "the pinned node '", pin.first, "' is not in the model");
  if (options.config_file.empty()) return;

  for (ConfigRule& read : NodeConfig::load(options.config_file).rules) {
    Rule& rule = rules_.emplace_back(Rule{std::move(read)});
    // An empty name matches nothing in onnx-mlir. On our own stack it has always stood for any name.
    if (!imitates_compiler_ && rule.name && rule.name->text().empty()) rule.name.reset();
    if (const std::string* name = rule.name ? rule.name->plain() : nullptr;
        name != nullptr && !names.contains(*name)) {
      rule.stem = stem_of(*name);
      rule.is_for_unnamed = is_stem_of_unnamed(rule.stem);
    }
  }
  index_rules();
  if (imitates_compiler_) return;

  // A rule that fits one of the model's nodes keeps meaning such nodes.
  for (const Node* node : model.nodes) {
    const Subject subject{"onnx." + node->op, node->name};
    for (const std::size_t place : candidates(subject)) {
      Rule& rule = rules_[place];
      if (rule.sees_compiled && !rule.needs_compiled_operands)
        rule.sees_compiled = !type_and_name_fit(place, subject);
    }
  }
  needs_compiled_ = std::ranges::any_of(rules_, &Rule::sees_compiled);
}

void Pins::index_rules() {
  for (std::size_t place = 0; place < rules_.size(); ++place) {
    const Rule& rule = rules_[place];
    const std::string* name = rule.name && rule.stem.empty() ? rule.name->literal() : nullptr;
    (name != nullptr ? by_name_[*name] : for_any_name_).push_back(place);
  }
}

std::vector<std::size_t> Pins::candidates(const Subject& subject) const {
  const auto named = by_name_.find(subject.name);
  if (named == by_name_.end()) return for_any_name_;
  std::vector<std::size_t> places;
  std::ranges::merge(named->second, for_any_name_, std::back_inserter(places));
  return places;
}

bool Pins::name_fits(const Rule& rule, const Subject& subject) const {
  if (!rule.name) return true;
  // The compiler renames more nodes than we know of, so a rule that it saved is trusted about that.
  if (!rule.stem.empty() && subject.is_compiled && (subject.is_renamed || rule.lists_operands)) {
    const auto is_meant = [&](const Node* node) {
      return stem_mentions(rule.stem, node->name) ||
             (rule.is_for_unnamed && (subject.is_renamed || may_be_unnamed(*node)));
    };
    if (std::ranges::any_of(subject.nodes, is_meant)) return true;
  }
  if (!subject.is_renamed) return rule.name->matches(subject.name);
  // A plain name is never matched against a guessed number, since it may be that of another node.
  return rule.name->plain() == nullptr && rule.name->matches(subject.name + "_0");
}

bool Pins::type_and_name_fit(std::size_t place, const Subject& subject) const {
  try {
    // The type goes first, so that a costly name pattern is tried only where its answer matters.
    return rules_[place].type.matches(subject.type) && name_fits(rules_[place], subject);
  } catch (const Error& error) {
    fail("nnpa_ops_config[", place, "] of the configuration file, at node '", subject.name,
         "': ", error.what());
  }
}

std::optional<std::size_t> Pins::first_match(const Subject& subject) {
  for (const std::size_t place : candidates(subject)) {
    Rule& rule = rules_[place];
    if (subject.is_compiled && !rule.sees_compiled) continue;
    if (rule.claimed && *rule.claimed != subject.name) continue;
    if (!type_and_name_fit(place, subject) || !rule.operands_fit(subject.inputs, subject.outputs)) continue;
    if (rule.is_for_unnamed) rule.claimed = subject.name;
    return place;
  }
  return std::nullopt;
}

void Pins::remember(Subject subject) {
  near_misses_.clear();
  std::tuple key(subject.is_compiled, subject.name, subject.type);
  subjects_.insert_or_assign(std::move(key), std::move(subject));
}

NodePin Pins::decide(std::optional<std::size_t> rule, const std::vector<const Node*>& nodes) {
  NodePin pin;
  if (rule) {
    pin = rules_[*rule].pin;
    rules_[*rule].decided.insert(nodes.begin(), nodes.end());
  }
  // The first node is the one that the operation is booked to, so its pin has the last word.
  for (const Node* node : std::views::reverse(nodes)) {
    const auto given = given_.find(node->name);
    if (given == given_.end()) continue;
    if (given->second.on_device) pin.on_device = given->second.on_device;
    if (given->second.quantize) pin.quantize = given->second.quantize;
  }
  return pin;
}

std::vector<std::pair<passes::Op*, Pins::Subject>> Pins::compiled_subjects(
    const passes::Program& program) const {
  std::unordered_set<const Node*> origins;
  for (const passes::Op* op : program.schedule()) origins.insert(op->origin.node);
  // Each node that a rewrite removed, under the node that does its work in the end.
  std::unordered_map<const Node*, std::vector<const Node*>> absorbed;
  const auto& fused = program.fused_into();
  for (const auto& entry : fused) {
    const Node* target = entry.first;
    for (std::size_t hops = 0; !origins.contains(target) && fused.contains(target) && hops < fused.size();
         ++hops)
      target = fused.at(target);
    if (target != entry.first) absorbed[target].push_back(entry.first);
  }

  std::vector<std::pair<passes::Op*, Subject>> subjects;
  for (passes::Op* op : program.schedule()) {
    if (!op->origin.compiled) continue;
    const passes::CompiledNode& compiled = *op->origin.compiled;
    Subject subject{.type = "onnx." + compiled.type,
                    .name = compiled.name,
                    .nodes = absorbed[op->origin.node],
                    .inputs = compiled.inputs,
                    .outputs = compiled.outputs,
                    .is_compiled = true,
                    .is_renamed = is_renamed(compiled, *op->origin.node)};
    std::ranges::sort(subject.nodes, {}, &Node::name);
    subject.nodes.insert(subject.nodes.begin(), op->origin.node);
    // Our operations drop or rearrange some operands, where the compiler keeps those of the node.
    if (!subject.is_renamed) {
      const auto& [inputs, outputs] = operands_.at(op->origin.node);
      subject.inputs = symbolic_types(program, inputs);
      subject.outputs = symbolic_types(program, outputs);
    }
    add_absent_operands(compiled, subject.inputs, subject.outputs);
    subjects.emplace_back(op, std::move(subject));
  }
  return subjects;
}

void Pins::note_operands(const Node& node, const passes::ValueIds& inputs, const passes::ValueIds& outputs) {
  if (!rules_.empty() || !given_.empty()) operands_[&node] = {inputs, outputs};
}

void Pins::pin_compiled(passes::Program& program) {
  if (rules_.empty() && given_.empty()) return;
  for (auto& [op, subject] : compiled_subjects(program)) {
    subject.rule = first_match(subject);
    op->origin.pin = decide(subject.rule, subject.nodes);
    remember(std::move(subject));
  }
}

void Pins::match_compiled(const passes::Program* program) {
  compiled_matches_.clear();
  if (program == nullptr) return;
  for (auto& [op, subject] : compiled_subjects(*program)) {
    subject.rule = first_match(subject);
    for (const Node* node : subject.nodes) {
      if (subject.rule) compiled_matches_[node].insert(*subject.rule);
    }
    remember(std::move(subject));
  }
}

NodePin Pins::of(const Node& node, const passes::Program& program, const passes::ValueIds& inputs,
                 const passes::ValueIds& outputs) {
  if (rules_.empty()) return given_.empty() ? NodePin() : decide(std::nullopt, {&node});
  Subject subject{"onnx." + node.op,
                  node.name,
                  {&node},
                  concrete_types(program, inputs),
                  concrete_types(program, outputs)};
  subject.rule = first_match(subject);
  if (const auto compiled = compiled_matches_.find(&node); compiled != compiled_matches_.end()) {
    subject.rule = std::min(subject.rule.value_or(rules_.size()), *compiled->second.begin());
    // The compiler may make several operations of a node, such as a batch norm's Mul and Add, with a rule for
    // each.
    for (const std::size_t place : compiled->second) {
      if (rules_[place].pin.on_device == rules_[*subject.rule].pin.on_device)
        rules_[place].decided.insert(&node);
    }
  }
  const NodePin pin = decide(subject.rule, subject.nodes);
  remember(std::move(subject));
  return pin;
}

}  // namespace nnpa::plan
