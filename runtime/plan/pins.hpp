// Decides what a session's pins and its config file's rules ask of each node, and notices those that decide
// none.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "nnpa/runtime/passes/program.hpp"
#include "nnpa/runtime/plan/model_analysis.hpp"
#include "nnpa/runtime/plan/node_config.hpp"

namespace nnpa::plan {

/// What a run did with one of the model's nodes.
struct NodeOutcome {
  /// False if it was folded, or lies in a branch that was not taken.
  bool ran = false;
  bool on_device = false, quantized = false;
  std::string_view reason;
};

/// Under onnx-mlir, rules see the compiler's operations. Our own stack shows them the model's nodes, and
/// shows the compiler's operations too to those rules that can only have been written for them.
class Pins {
 public:
  /// Fails on a bad config file, and on a pin for a node that the model lacks. `model` must outlive this.
  Pins(const SessionOptions& options, const ModelAnalysis& model);

  /// Call it for each node of a program that the compiler's rewrites are going to run on.
  void note_operands(const Node& node, const passes::ValueIds& inputs, const passes::ValueIds& outputs);
  /// For onnx-mlir's stacks: pins each operation of a program that the compiler's rewrites have run on.
  void pin_compiled(passes::Program& program);

  /// For our own stack: whether to call match_compiled before the nodes of a region are asked for.
  bool needs_compiled() const { return needs_compiled_; }
  /// Notes which rules match the compiler's form of the region. Null stands for a region that it cannot take.
  void match_compiled(const passes::Program* program);
  /// For our own stack.
  NodePin of(const Node& node, const passes::Program& program, const passes::ValueIds& inputs,
             const passes::ValueIds& outputs);

  /// One for each rule or pin that has decided no node so far.
  Strings warnings(const std::function<NodeOutcome(const Node&)>& outcome) const;

 private:
  /// What rules are tried on: a node of the model, or an operation of the compiler.
  struct Subject {
    /// The type has its "onnx.". A name that the compiler makes up lacks its serial number.
    std::string type, name;
    std::vector<const Node*> nodes;
    std::vector<TensorType> inputs, outputs;
    bool is_compiled = false, is_renamed = false;
    /// The rule that decided it.
    std::optional<std::size_t> rule;
  };

  struct Rule : ConfigRule {
    /// If its name is one that the compiler made up, this is the name without its serial number.
    std::string stem;
    /// Whether the compiler made that name for an unnamed node. The rule then fits only one subject: the
    /// first that has its type and operands.
    bool is_for_unnamed = false;
    std::optional<std::string> claimed;
    bool sees_compiled = true;
    std::set<const Node*> decided;
  };

  std::vector<std::pair<passes::Op*, Subject>> compiled_subjects(const passes::Program& program) const;
  void index_rules();
  /// The places of the rules that may fit the subject, in order.
  std::vector<std::size_t> candidates(const Subject& subject) const;
  bool name_fits(const Rule& rule, const Subject& subject) const;
  bool type_and_name_fit(std::size_t place, const Subject& subject) const;
  std::optional<std::size_t> first_match(const Subject& subject);
  void remember(Subject subject);
  NodePin decide(std::optional<std::size_t> rule, const std::vector<const Node*>& nodes);

  std::string explain_miss(std::size_t place, const std::function<NodeOutcome(const Node&)>& outcome) const;
  std::string near_miss(std::size_t place) const;

  const ModelAnalysis* model_;
  std::map<std::string, NodePin> given_;
  bool imitates_compiler_, quantizes_, needs_compiled_ = false;
  std::vector<Rule> rules_;
  // A saved file has a rule for every node, so trying each rule on each node would take quadratic time.
  std::unordered_map<std::string, std::vector<std::size_t>> by_name_;
  std::vector<std::size_t> for_any_name_;
  /// The inputs and outputs of each node, in the program being compiled.
  std::unordered_map<const Node*, std::pair<passes::ValueIds, passes::ValueIds>> operands_;
  /// On our own stack: the rules that matched each node's compiled operations, in the region being planned.
  std::unordered_map<const Node*, std::set<std::size_t>> compiled_matches_;
  /// The latest form of each subject, for the warnings.
  std::map<std::tuple<bool, std::string, std::string>, Subject> subjects_;
  mutable std::map<std::size_t, std::string> near_misses_;
};

}  // namespace nnpa::plan
