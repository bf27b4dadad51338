// A stretch of a model with concrete shapes: what the passes rewrite and the planner places.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "nnpa/runtime/graph/options.hpp"
#include "nnpa/runtime/ops/operator.hpp"

namespace nnpa::passes {

using ops::kAbsent;
using ops::ValueId;
using ops::ValueIds;

class Symbols;

/// An operation as a compiler knows it after its rewrites, which is what its configuration files speak of.
struct CompiledNode {
  /// The type has no "onnx." before it. The compiler may add "_" and a number to the name.
  std::string type, name;
  /// A symbolic dimension is -1, and an absent operand has an undefined element type.
  std::vector<TensorType> inputs, outputs;
};

/// The model's node that an operation works for.
struct Origin {
  const Node* node = nullptr;
  NodePin pin;
  /// Null unless the Stack imitates a compiler.
  std::shared_ptr<const CompiledNode> compiled;
  /// Why 16 bits would ruin the operation's result or a later one. It is empty if they would not.
  std::string needs_fp32;
};

struct Op {
  /// Its operator, opset and attributes. The operands are below.
  Node node;
  const ops::Operator* definition = nullptr;
  Origin origin;
  /// kAbsent stands for an input that is not given, or of which only the shape mattered.
  ValueIds inputs, outputs;
  ops::Prepared prepared;
  /// Told to the user, after the reason for the node's placement.
  std::string remark;

  bool is(std::string_view op) const { return node.op == op; }
  const ops::Traits& traits() const { return definition->traits; }
  bool is_view() const { return !prepared.kernel; }
  const Attributes& attributes() const { return node.attributes; }
  ValueId input(std::size_t index) const { return index < inputs.size() ? inputs[index] : kAbsent; }
};

struct Value {
  /// The model's name for it, if it has one.
  std::string name;
  ops::Operand operand;
  /// Null for an input or an initializer. A folded constant keeps its producer, which is in no schedule.
  Op* producer = nullptr;
  /// By operations and results.
  int uses = 0;
  ValueId replacement = kAbsent;
  /// Kernel calls needed to compute a deferred constant.
  int deferred_work = 0;
};

class Program final : public ops::Builder {
 public:
  explicit Program(ops::WeightCache& weights) : weights_(&weights) {}

  // Building. Operations on constants are folded, and half-precision results are widened.
  ValueId input(TensorType type, DType declared);
  ValueId constant(Tensor value) override;
  /// Adds one of the model's nodes. Its value inputs must have their elements in `Value::operand`.
  ValueIds add(const Node& node, const ValueIds& inputs, Origin origin);
  ValueIds emit(std::string_view op, const ValueIds& inputs, Attributes attributes,
                std::size_t outputs) override;
  ValueId seed() const override { return seed_; }
  void set_seed(ValueId input) { seed_ = input; }
  /// Keeps a value alive to the end.
  void add_result(ValueId value);

  // Rewriting.
  /// Offers each operation to `rule` in order, with its inputs already rewritten. The rule emits what it
  /// likes and returns values to replace the outputs, or none to keep the operation. Unused operations are
  /// dropped.
  void rewrite(const std::function<ValueIds(Program&, const Op&)>& rule);
  /// Makes what the rule emits from here on count as `op`'s node, not that of the operation it was offered.
  void attribute_to(const Op& op) { origin_ = op.origin; }
  void attribute_to(Origin origin) { origin_ = std::move(origin); }
  /// Emits `op` again, on other inputs.
  ValueIds repeat(const Op& op, const ValueIds& inputs) { return instantiate(op.node, inputs); }
  /// The operation that computes `value` at run time, if it is an `op`.
  const Op* producer(ValueId value, std::string_view op) const;
  /// As producer, if nothing else uses the value and no pin parts it from the offered operation.
  const Op* fusable(ValueId value, std::string_view op) const;
  /// Something about the model that the user should know.
  void warn(const Op& op, const std::string& warning);

  // Looking.
  const std::vector<Op*>& schedule() const { return schedule_; }
  const ValueIds& results() const { return results_; }
  std::size_t value_count() const { return values_.size(); }
  Value& operator[](ValueId value) { return values_.at(value); }
  const Value& operator[](ValueId value) const { return values_.at(value); }
  TensorType type(ValueId value) const override { return (*this)[value].operand.type; }
  const Shape& shape(ValueId value) const { return (*this)[value].operand.type.shape; }
  DType dtype(ValueId value) const { return (*this)[value].operand.type.dtype; }
  bool is_constant(ValueId value) const { return value != kAbsent && (*this)[value].operand.is_constant; }
  /// Whether its elements lie in a session's state, and so in no buffer.
  bool is_state(ValueId value) const { return value != kAbsent && (*this)[value].operand.state != nullptr; }
  /// Whether it is a constant whose elements can be had. Planning can do without most that cannot.
  bool is_readable(ValueId value) const { return is_constant(value) && !elements(value).is_absent(); }
  /// A constant's elements, which may be deferred.
  const Tensor& elements(ValueId value) const { return (*this)[value].operand.value; }
  ops::WeightCache& weights() const { return *weights_; }

  /// From now on, follows which dimensions a compiler would not know. Call it before adding anything.
  void track_symbols();
  /// Null unless they are tracked.
  Symbols* symbols() const { return symbols_.get(); }

  /// For each node that a rewrite removed, the node that took over its work.
  const std::map<const Node*, const Node*>& fused_into() const { return fused_into_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  ValueId new_value(ops::Operand operand);
  ValueIds instantiate(Node node, ValueIds inputs);
  ValueIds expand(const ops::Operator& definition, const ops::NodeView& view, ValueIds inputs);
  void fold(Op& op);
  ValueId widen(ValueId value);
  ValueId resolve(ValueId value) const;
  void replace(Op& op, const ValueIds& replacements);
  void release(Op& op, const Node* fused_into);
  bool is_used(const Op& op) const;

  ops::WeightCache* weights_;
  std::shared_ptr<Symbols> symbols_;
  // Deques, so that references survive what a rule emits.
  std::deque<Value> values_;
  std::deque<Op> ops_;
  std::vector<Op*> schedule_;
  ValueIds results_;
  ValueId seed_ = kAbsent;
  Origin origin_;
  const Op* offered_ = nullptr;
  std::vector<std::shared_ptr<Tensor>> shared_constants_;
  std::map<const Node*, const Node*> fused_into_;
  std::vector<std::string> warnings_;
};

}  // namespace nnpa::passes
