// What an operator provides. Operators never see fp16 or bf16, except Cast: the planner widens both to fp32.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "nnpa/runtime/graph/graph.hpp"
#include "nnpa/runtime/ops/traits.hpp"
#include "nnpa/runtime/ops/weight_cache.hpp"
#include "nnpa/sim/host/work.hpp"

namespace nnpa::ops {

using sim::HostKernel;

class State;

/// A node's input, as far as it is known when a plan is made.
struct Operand {
  /// Undefined for an absent input.
  TensorType type;
  /// The elements, if they are the same on every run of the plan.
  Tensor value;
  /// A weight or the like; false for a run-time value that is known only because a shape depends on it.
  bool is_constant = false;
  /// The model's own element type, where `type` has fp32 for fp16 or bf16.
  DType declared = DType::undefined;
  /// Set if the elements lie in a session's state, and in no buffer. See nn/kv_cache.hpp.
  std::shared_ptr<State> state;
};

/// A node with concrete input shapes. Errors thrown while looking at it get its name prefixed.
class NodeView {
 public:
  NodeView(const Node& node, std::span<const Operand> operands, WeightCache& weights)
      : node_(&node), operands_(operands), weights_(&weights) {}

  const std::string& name() const { return node_->name; }
  const std::string& op() const { return node_->op; }
  int opset() const { return node_->opset; }
  const Attributes& attributes() const { return node_->attributes; }

  std::size_t input_count() const { return operands_.size(); }
  std::size_t output_count() const { return node_->outputs.size(); }
  bool has(std::size_t input) const {
    return input < operands_.size() && operands_[input].type.dtype != DType::undefined;
  }
  bool wants(std::size_t output) const { return output < output_count() && !node_->outputs[output].empty(); }

  /// These fail if the input is absent.
  const Operand& operand(std::size_t input) const;
  const TensorType& type(std::size_t input) const { return operand(input).type; }
  const Shape& shape(std::size_t input) const { return type(input).shape; }
  DType dtype(std::size_t input) const { return type(input).dtype; }

  bool is_constant(std::size_t input) const { return has(input) && operands_[input].is_constant; }
  /// The elements of a constant, or of an input in Operator::value_inputs. Looking at them loads them.
  const Tensor& value(std::size_t input) const;
  /// A list that older opsets give as an attribute and newer ones as a value input; empty if neither is
  /// there.
  Ints ints(std::string_view attribute, std::size_t input) const;

  /// A constant input in the form that a kernel wants, made on first use and shared among plans.
  /// `form` must differ wherever `make` does.
  template <typename T>
  Weights<T> weights(std::size_t input, std::string_view form, std::function<T(const Tensor&)> make) const {
    return weights_->derive<T>(value(input), form, std::move(make));
  }

 private:
  const Node* node_;
  std::span<const Operand> operands_;
  WeightCache* weights_;
};

struct KernelArgs {
  std::span<const Tensor> inputs;
  /// Allocated, one for each of Prepared::outputs, and apart from the inputs.
  std::span<Tensor> outputs;
  /// Prepared::scratch_bytes of them, aligned to a cache line.
  std::byte* scratch = nullptr;

  bool has(std::size_t input) const { return input < inputs.size() && static_cast<bool>(inputs[input]); }
  template <typename T>
  const T* in(std::size_t input) const {
    return has(input) ? inputs[input].data<T>() : nullptr;
  }
  template <typename T>
  T* out(std::size_t output = 0) const {
    return outputs[output].data<T>();
  }
};

using Kernel = std::function<void(const KernelArgs&)>;

struct Cost {
  HostKernel kernel = HostKernel::none;
  std::int64_t items = 0;
};

/// A node made ready for its shapes: the shape rule's result, the host kernel and the host cost.
struct Prepared {
  /// At least up to the last output that the node wants.
  std::vector<TensorType> outputs;
  /// Allocates nothing, where it can. Not called when every output is empty. Without a kernel, the one
  /// output is input 0 under another shape.
  Kernel kernel;
  /// Summed. Matmul items are the node's multiply-adds. The planner adds the memory traffic.
  std::vector<Cost> cost;
  std::size_t scratch_bytes = 0;
};

/// A value in a plan.
using ValueId = int;
inline constexpr ValueId kAbsent = -1;
using ValueIds = std::vector<ValueId>;

/// Adds nodes of the newest opset to a plan. Each is prepared, or folded, at once.
class Builder {
 public:
  virtual ~Builder() = default;

  /// `op` may name a domain, as in "nnpa::FusedMatMul". Its value inputs must be constants.
  virtual ValueIds emit(std::string_view op, const ValueIds& inputs, Attributes attributes,
                        std::size_t outputs) = 0;
  virtual ValueId constant(Tensor value) = 0;
  virtual TensorType type(ValueId value) const = 0;
  /// A run-time uint64 that differs with the user's seed and with each trip of a loop. Only an operator whose
  /// traits say that it is random may ask for it.
  virtual ValueId seed() const = 0;

  ValueId op(std::string_view op, const ValueIds& inputs, Attributes attributes = {}) {
    return emit(op, inputs, std::move(attributes), 1)[0];
  }
  ValueId ints(const Ints& values) {
    return constant(Tensor::of<std::int64_t>({std::ssize(values)}, values));
  }
  ValueId scalar(double value, DType dtype = DType::float32);
  /// A zero in `shape` is a zero.
  ValueId reshape(ValueId value, const Shape& shape);
  ValueId transpose(ValueId value, const Ints& permutation);
  ValueId cast(ValueId value, DType dtype);
  ValueId slice(ValueId value, std::int64_t axis, std::int64_t begin, std::int64_t end);
};

struct Evaluated {
  std::vector<Tensor> outputs;
  std::vector<Cost> cost;
};

/// An operator in all its opsets. It has `prepare`, `expand`, both, or `evaluate`.
struct Operator {
  /// "Add", or with a domain "com.microsoft::BiasGelu". The runtime's own are in the domain "nnpa".
  std::string name;
  /// The first `min_inputs` are checked to be present.
  std::size_t min_inputs = 1, max_inputs = 1;
  /// Inputs whose elements decide an output's shape. They are known to `prepare` and `expand`, at the cost of
  /// a new plan whenever they change.
  std::vector<std::size_t> value_inputs;
  /// Inputs of which only the type and shape matter.
  std::vector<std::size_t> shape_inputs;

  /// Checks types, shapes and attributes, so that the kernel cannot go out of bounds.
  std::function<Prepared(const NodeView&)> prepare;
  /// Replaces the node by simpler ones, and returns its outputs. Returning none leaves it to `prepare`.
  /// `inputs` has at least `max_inputs` entries unless the operator is variadic.
  std::function<ValueIds(const NodeView&, const ValueIds& inputs, Builder&)> expand;
  /// For output shapes that depend on the data: runs between plans, with every input's value known.
  std::function<Evaluated(const NodeView&)> evaluate;
  /// `evaluate` looks only at the value inputs and leaves its outputs deferred, so timing mode need not
  /// compute the other inputs.
  bool evaluates_lazily = false;

  /// Limits, for the operator table in the docs.
  std::string note;
  Traits traits;
  /// Attributes that `prepare` and `expand` may rightly leave unread: they have no effect on inference, or
  /// none in some forms of the node, or `evaluate` reads them. Any other unread attribute gets a warning.
  Strings known_attributes;
};

inline constexpr std::size_t kVariadic = SIZE_MAX;

class Registry {
 public:
  /// Every built-in operator.
  static const Registry& instance();

  void add(Operator op);
  const Operator* find(const Node& node) const;
  /// By name.
  const std::map<std::string, Operator, std::less<>>& operators() const { return operators_; }

 private:
  std::map<std::string, Operator, std::less<>> operators_;
};

/// For an operator that is not in the registry, these are the defaults, which assume nothing.
const Traits& traits_of(const Node& node);

/// As in Operator::name.
std::string qualified_name(const Node& node);

}  // namespace nnpa::ops
