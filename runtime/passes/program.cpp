#include "nnpa/runtime/passes/program.hpp"

#include "nnpa/runtime/passes/folding.hpp"
#include "nnpa/runtime/passes/symbols/symbols.hpp"
#include "nnpa/runtime/passes/unread_attributes.hpp"

namespace nnpa::passes {
namespace {

// Constants up to this size are computed at once: they are shapes and scales, which planning reads.
constexpr std::size_t kEagerBytes = 1024;
// A deferred constant is recomputed for each use, so a long derivation is cut short by loading it.
constexpr int kMaxDeferredWork = 64;

void check_arity(const ops::Operator& definition, const ValueIds& inputs) {
  require(inputs.size() <= definition.max_inputs, "it has ", inputs.size(), " inputs, and takes at most ",
          definition.max_inputs);
  for (std::size_t i = 0; i < definition.min_inputs; ++i) {
    require(i < inputs.size() && inputs[i] != kAbsent, "input ", i, " is missing");
  }
}

}  // namespace

void Program::track_symbols() { symbols_ = std::make_shared<Symbols>(*this); }

ValueId Program::new_value(ops::Operand operand) {
  if (operand.declared == DType::undefined) operand.declared = operand.type.dtype;
  values_.push_back({.operand = std::move(operand)});
  return static_cast<ValueId>(values_.size() - 1);
}

ValueId Program::input(TensorType type, DType declared) {
  return new_value({.type = std::move(type), .declared = declared});
}

ValueId Program::constant(Tensor value) {
  TensorType type = value.type();
  return widen(new_value({.type = std::move(type), .value = std::move(value), .is_constant = true}));
}

ValueId Program::widen(ValueId value) {
  if (!is_half(dtype(value))) return value;
  const ValueId wide = cast(value, DType::float32);
  (*this)[wide].operand.declared = dtype(value);
  return wide;
}

ValueIds Program::add(const Node& node, const ValueIds& inputs, Origin origin) {
  origin_ = std::move(origin);
  Node watched = node;
  watched.attributes.watch();
  ValueIds outputs = instantiate(std::move(watched), inputs);
  // An fp32 result stands for a half-precision one where the operands did.
  const auto half = std::ranges::find_if(
      inputs, [&](ValueId v) { return v != kAbsent && is_half((*this)[v].operand.declared); });
  const bool keeps_type = half != inputs.end() && !ops::traits_of(node).chooses_type;
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.outputs[i].empty()) continue;
    require(i < outputs.size() && outputs[i] != kAbsent, "it has no output ", i);
    Value& output = (*this)[outputs[i]];
    if (output.name.empty()) output.name = node.outputs[i];
    if (keeps_type && dtype(outputs[i]) == DType::float32)
      output.operand.declared = (*this)[*half].operand.declared;
  }
  return outputs;
}

ValueIds Program::emit(std::string_view op, const ValueIds& inputs, Attributes attributes,
                       std::size_t outputs) {
  Node node{.outputs = Strings(outputs, "_"), .attributes = std::move(attributes)};
  const std::size_t colons = op.find("::");
  if (colons != std::string_view::npos) node.domain = op.substr(0, colons);
  node.op = op.substr(colons == std::string_view::npos ? 0 : colons + 2);
  return instantiate(std::move(node), inputs);
}

ValueIds Program::expand(const ops::Operator& definition, const ops::NodeView& view, ValueIds inputs) {
  if (!definition.expand) return {};
  if (definition.max_inputs != ops::kVariadic) inputs.resize(definition.max_inputs, kAbsent);
  return definition.expand(view, inputs, *this);
}

ValueIds Program::instantiate(Node node, ValueIds inputs) {
  const ops::Operator* definition = ops::Registry::instance().find(node);
  if (definition == nullptr) unsupported("the operator ", ops::qualified_name(node), " is not supported");
  while (!inputs.empty() && inputs.back() == kAbsent) inputs.pop_back();
  check_arity(*definition, inputs);

  std::vector<ops::Operand> operands;
  operands.reserve(inputs.size());
  for (const ValueId input : inputs) {
    operands.push_back(input == kAbsent ? ops::Operand{} : (*this)[input].operand);
    require(operands.back().type.dtype != DType::sequence, "input ", operands.size() - 1,
            " is a sequence, and must be a tensor");
  }
  const ops::NodeView view(node, operands, *weights_);
  const auto warn_of_unread = [&] {
    // An emitted node has no name. It may hold a copy of the attributes of a node that is still expanding.
    if (node.name.empty()) return;
    std::ranges::move(unread_attribute_warnings(node, node.attributes.unread(), definition->known_attributes),
                      std::back_inserter(warnings_));
  };
  if (ValueIds expanded = expand(*definition, view, inputs); !expanded.empty()) {
    warn_of_unread();
    if (symbols_) symbols_->add_composite(node, inputs, expanded);
    return expanded;
  }
  if (!definition->prepare) unsupported("this form of ", node.op, " is not supported");

  const ValueIds given = symbols_ ? inputs : ValueIds{};
  for (const std::size_t index : definition->shape_inputs) {
    if (index < inputs.size()) inputs[index] = kAbsent;
  }
  bool folds = std::ranges::all_of(inputs, [&](ValueId v) { return v == kAbsent || is_constant(v); });
  // A kernel that runs once gains nothing by keeping packed weights.
  for (ops::Operand& operand : operands) operand.is_constant &= !folds;
  ops::Prepared prepared = definition->prepare(view);
  warn_of_unread();
  if (!prepared.kernel) {
    // A view of a constant is a constant, whatever the other inputs were: it has no buffer to share.
    inputs.resize(1);
    folds = is_constant(inputs[0]);
  }
  if (folds && symbols_) folds = !symbols_->is_run_time_work(inputs, prepared);

  Op& op =
      ops_.emplace_back(Op{std::move(node), definition, origin_, std::move(inputs), {}, std::move(prepared)});
  for (const TensorType& type : op.prepared.outputs) {
    Tensor::borrow(type, nullptr);  // Checks the element type, the rank and the size.
    op.outputs.push_back(new_value({.type = type}));
    values_.back().producer = &op;
  }
  if (folds) {
    fold(op);
  } else {
    for (const ValueId input : op.inputs) {
      if (input != kAbsent) ++(*this)[input].uses;
    }
    schedule_.push_back(&op);
  }
  if (symbols_) symbols_->add_operation(op, given);
  ValueIds outputs = op.outputs;
  for (ValueId& output : outputs) output = widen(output);
  return outputs;
}

void Program::fold(Op& op) {
  std::vector<Tensor> inputs;
  int work = 1;
  bool loaded = true;
  for (const ValueId input : op.inputs) {
    inputs.push_back(input == kAbsent ? Tensor() : elements(input));
    if (inputs.back().is_loaded()) continue;
    loaded = false;
    work += (*this)[input].deferred_work;
  }
  const bool small = std::ranges::all_of(op.prepared.outputs,
                                         [](const TensorType& t) { return t.byte_size() <= kEagerBytes; });
  const bool eager = op.is_view() || (small && loaded) ||
                     (work > kMaxDeferredWork && std::ranges::none_of(inputs, &Tensor::is_absent));
  // Weights that two nodes generate, as ConstantOfShape does, are two sets of weights even if they are equal.
  const bool generates = std::ranges::all_of(
      inputs, [](const Tensor& input) { return !input || input.byte_size() <= kEagerBytes; });
  const std::string_view owner =
      generates && op.origin.node != nullptr ? op.origin.node->name : std::string_view();
  std::vector<Tensor> results =
      eager ? run_once(op.prepared, inputs) : defer(op.node, op.prepared, inputs, owner);

  for (std::size_t i = 0; i < results.size(); ++i) {
    if (!eager) {
      shared_constants_.push_back(weights_->share<Tensor>(results[i].identity(), results[i]));
      results[i] = *shared_constants_.back();
    }
    Value& output = (*this)[op.outputs[i]];
    output.operand.value = std::move(results[i]);
    output.operand.is_constant = true;
    output.deferred_work = std::min(work, kMaxDeferredWork);
  }
}

void Program::add_result(ValueId value) {
  ++(*this)[value].uses;
  results_.push_back(value);
}

void Program::warn(const Op& op, const std::string& warning) {
  warnings_.push_back(text("node '", op.origin.node->name, "': ", warning));
}

const Op* Program::producer(ValueId value, std::string_view op) const {
  if (value == kAbsent || is_constant(value)) return nullptr;
  const Op* found = (*this)[value].producer;
  return found != nullptr && found->is(op) ? found : nullptr;
}

const Op* Program::fusable(ValueId value, std::string_view op) const {
  const Op* found = producer(value, op);
  if (found == nullptr || (*this)[value].uses != 1) return nullptr;
  if (offered_ == nullptr) return found;
  if (!offered_->origin.needs_fp32.empty() && found->origin.needs_fp32.empty()) return nullptr;
  const std::optional<bool> pinned = offered_->origin.pin.on_device;
  return !pinned || pinned == found->origin.pin.on_device ? found : nullptr;
}

ValueId Program::resolve(ValueId value) const {
  while (value != kAbsent && (*this)[value].replacement != kAbsent) value = (*this)[value].replacement;
  return value;
}

bool Program::is_used(const Op& op) const {
  return std::ranges::any_of(op.outputs, [&](ValueId output) { return (*this)[output].uses > 0; });
}

// Gives up an unused operation's inputs, and with them the operations that only it needed. If a rewrite has
// replaced it, `fused_into` is the node that now does the work of them all.
void Program::release(Op& op, const Node* fused_into) {
  for (std::vector<Op*> pending{&op}; !pending.empty();) {
    Op& dead = *pending.back();
    pending.pop_back();
    if (fused_into != nullptr && fused_into != dead.origin.node) fused_into_[dead.origin.node] = fused_into;
    for (const ValueId input : std::exchange(dead.inputs, {})) {
      if (input == kAbsent) continue;
      Value& value = (*this)[resolve(input)];
      if (--value.uses == 0 && !value.operand.is_constant && value.producer != nullptr &&
          !is_used(*value.producer)) {
        pending.push_back(value.producer);
      }
    }
  }
}

void Program::replace(Op& op, const ValueIds& replacements) {
  for (std::size_t i = 0; i < op.outputs.size(); ++i) {
    Value& old = (*this)[op.outputs[i]];
    if (old.uses == 0) continue;
    Value& fresh = (*this)[replacements.at(i)];
    require(fresh.operand.type == old.operand.type, "internal error: a rewrite turned ",
            old.operand.type.describe(), " into ", fresh.operand.type.describe());
    if (fresh.name.empty()) fresh.name = old.name;
    fresh.uses += std::exchange(old.uses, 0);
    old.replacement = replacements[i];
    if (symbols_ && replacements[i] > op.outputs[i])
      symbols_->set(replacements[i], (*symbols_)[op.outputs[i]]);
  }
  release(op, origin_.node);
}

void Program::rewrite(const std::function<ValueIds(Program&, const Op&)>& rule) {
  for (Op* op : std::exchange(schedule_, {})) {
    for (ValueId& input : op->inputs) input = resolve(input);
    offered_ = op;
    origin_ = op->origin;
    const ValueIds replacements = is_used(*op) ? rule(*this, *op) : ValueIds{};
    if (replacements.empty()) {
      schedule_.push_back(op);
    } else {
      replace(*op, replacements);
    }
  }
  offered_ = nullptr;
  for (ValueId& result : results_) result = resolve(result);
  for (Op* op : schedule_) {
    if (!is_used(*op)) release(*op, nullptr);
  }
  std::erase_if(schedule_, [&](const Op* op) { return !is_used(*op); });
}

}  // namespace nnpa::passes
