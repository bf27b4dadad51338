#include "nnpa/runtime/plan/specialize.hpp"

#include <set>

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/sequence.hpp"
#include "nnpa/runtime/passes/folding.hpp"
#include "nnpa/runtime/passes/symbols/symbols.hpp"
#include "nnpa/runtime/plan/item_lists.hpp"
#include "nnpa/runtime/plan/refusals.hpp"

namespace nnpa::plan {
namespace {

using passes::kAbsent;
using passes::ValueId;
using passes::ValueIds;

class Specializer {
 public:
  Specializer(Region& region, const Remainder& remainder, const Scope& scope, const ModelAnalysis& analysis,
              const FindPin& find_pin, const SymbolicScope* model_inputs)
      : region_(region),
        program_(region.program),
        remainder_(remainder),
        analysis_(analysis),
        find_pin_(find_pin),
        cursor_(remainder.next) {
    if (model_inputs != nullptr) program_.track_symbols();
    for (const auto& [name, tensor] : scope) {
      const ValueId input = program_.input(tensor.type(), declared_type(name));
      region_.input_names.push_back(name);
      region_.inputs.push_back(input);
      given_.push_back(&tensor);
      values_[name] = input;
      if (name == kSeedName) program_.set_seed(input);
      if (model_inputs != nullptr)
        recall_symbols(input, name, remainder.symbolic.contains(name) ? remainder.symbolic : *model_inputs);
    }
  }

  void run() {
    while (!cursor_.at_end() && region_.barrier == nullptr) {
      const GraphCursor::Entry next = cursor_.entry();
      if (!take_or_refuse(next)) break;
      region_.nodes.push_back(next.node);
      if (const auto branch = std::exchange(chosen_branch_, std::nullopt)) {
        cursor_.enter_branch(*branch);
      } else if (region_.barrier == nullptr) {
        cursor_.advance();
      }
    }
    refusals_.raise();
    connect_rest();
  }

 private:
  DType declared_type(const std::string& name) const {
    const auto found = remainder_.declared.find(name);
    return found == remainder_.declared.end() ? DType::undefined : found->second;
  }

  void recall_symbols(ValueId value, const std::string& name, const SymbolicScope& scope) {
    if (const auto known = scope.find(name); known != scope.end())
      program_.symbols()->set(value, known->second);
  }

  // The shapes that an operator finds from its data are unknown to a compiler. What a loop carries is taken
  // to keep the dimensions that it comes in with.
  void pass_on_barrier_symbols(const Node& node) {
    SymbolicScope& after = region_.rest.symbolic;
    if (!region_.loop_body || node.op == "SequenceMap") {
      if (region_.loop_body) region_.loop_body->symbolic = after;
      for (const std::string& name : node.outputs)
        after[name] = {.depends_on = passes::Dim::unknown({"a size that is data"})};
      return;
    }
    SymbolicScope& within = region_.loop_body->symbolic = after;
    const std::vector<ValueInfo>& arguments = node.attributes.graph("body").inputs;
    const std::size_t controls = node.op == "Loop" ? 2 : 0;
    for (std::size_t i = controls; i < std::min(node.inputs.size(), arguments.size()); ++i) {
      const auto operand = after.find(node.inputs[i]);
      if (operand == after.end()) continue;
      const passes::SymbolicShape shape = operand->second.shape;
      within[arguments[i].name] = {shape, passes::product(shape)};
      if (i - controls < node.outputs.size()) after[node.outputs[i - controls]] = within[arguments[i].name];
    }
  }

  ValueId lookup(const std::string& name) {
    if (name.empty()) return kAbsent;
    if (const auto known = values_.find(name); known != values_.end()) return known->second;
    require(lists_.find(name) == nullptr, "'", name, "' is a sequence, and must be a tensor");
    const auto folded = remainder_.constants.find(name);
    const auto initializer = analysis_.initializers.find(name);
    require(folded != remainder_.constants.end() || initializer != analysis_.initializers.end(),
            "nothing gives the value '", name, "'");
    const ValueId value =
        program_.constant(folded != remainder_.constants.end() ? folded->second : *initializer->second);
    if (const DType declared = declared_type(name); declared != DType::undefined)
      program_[value].operand.declared = declared;
    if (program_.symbols() != nullptr) recall_symbols(value, name, remainder_.symbolic);
    return values_[name] = value;
  }

  // Builds the elements of one of the region's inputs into the plan, which is then valid only for those
  // elements. It returns false if the region itself computes the value, since it cannot be known until the
  // region has run.
  bool specialize_on(ValueId value) {
    if (value == kAbsent || program_[value].operand.value) return true;
    // The inputs are the program's first values.
    if (value >= std::ssize(given_)) return false;
    program_[value].operand.value = given_[value]->clone();
    return true;
  }

  void bind(const Node& node, const ValueIds& outputs) {
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i].empty()) continue;
      require(i < outputs.size(), "it has no output ", i);
      values_[node.outputs[i]] = outputs[i];
    }
  }

  bool take_or_refuse(const GraphCursor::Entry& next) {
    if (refusals_.blocks(*next.node, next.taken_branch)) return true;
    try {
      return at_place(describe(*next.node), [&] { return take(next); });
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::unsupported) throw;
      refusals_.add(*next.node, error.what());
      return true;
    }
  }

  // Adds the node to the program. It returns false if the node needs a value that this region computes, and
  // so has to start the next region.
  bool take(const GraphCursor::Entry& next) {
    const Node& node = *next.node;
    if (is_if(node)) return take_if(node, next.taken_branch);
    if (is_loop(node)) {
      region_.barrier = &node;
      return true;
    }
    const ops::Operator& definition = *ops::Registry::instance().find(node);
    if (lists_.can_take(node, definition)) return take_list(node, definition);
    if (definition.evaluate) {
      fold_or_defer(node);
      return true;
    }
    ValueIds inputs;
    for (const std::string& name : node.inputs) inputs.push_back(lookup(name));
    if (node.op == "Identity" && inputs.size() == 1 && inputs[0] != kAbsent &&
        program_.dtype(inputs[0]) == DType::sequence) {
      bind(node, inputs);
      return true;
    }
    for (const std::size_t input : definition.value_inputs) {
      if (input < inputs.size() && !specialize_on(inputs[input])) return false;
    }

    const std::size_t first_new = program_.schedule().size();
    const ValueIds outputs = program_.add(node, inputs, {&node});
    bind(node, outputs);
    if (first_new == program_.schedule().size()) return true;
    const NodePin pin = find_pin_(node, inputs, outputs);
    for (std::size_t i = first_new; i < program_.schedule().size(); ++i)
      program_.schedule()[i]->origin.pin = pin;
    return true;
  }

  bool take_list(const Node& node, const ops::Operator& definition) {
    for (const std::size_t input : definition.value_inputs) {
      if (input < node.inputs.size() && !specialize_on(lookup(node.inputs[input]))) return false;
    }
    if (const std::optional<ValueId> tensor = lists_.take(node, definition)) {
      bind(node, {*tensor});
      if (std::string& name = program_[*tensor].name; name.empty()) name = node.outputs[0];
    }
    return true;
  }

  // The branch that is taken joins the nodes around it, so that fusion and placement see through the If.
  bool take_if(const Node& node, const Graph* taken) {
    if (taken != nullptr) {
      for (std::size_t i = 0; i < node.outputs.size(); ++i) {
        if (node.outputs[i].empty()) continue;
        require(i < taken->outputs.size(), "it has no output ", i);
        if (const ValueIds* items = lists_.find(taken->outputs[i].name)) {
          lists_.set(node.outputs[i], *items);
        } else {
          values_[node.outputs[i]] = lookup(taken->outputs[i].name);
        }
      }
      return true;
    }
    require(node.inputs.size() == 1 && !node.inputs[0].empty(), "it needs one input, the condition");
    const ValueId condition = lookup(node.inputs[0]);
    require(program_.type(condition).size() == 1, "its condition is ", program_.type(condition).describe(),
            ", not one value");
    if (!specialize_on(condition)) return false;
    chosen_branch_ = program_.elements(condition).to_ints()[0] != 0;
    return true;
  }

  void fold_or_defer(const Node& node) {
    const auto is_known = [&](const std::string& name) {
      return name.empty() || (lists_.find(name) == nullptr && program_.is_constant(lookup(name)));
    };
    if (!std::ranges::all_of(node.inputs, is_known)) {
      region_.barrier = &node;
      return;
    }
    std::vector<Tensor> constants;
    for (const std::string& name : node.inputs)
      constants.push_back(name.empty() ? Tensor() : program_.elements(lookup(name)));
    ops::Evaluated folded = passes::evaluate_node(node, passes::as_operands(constants));
    ValueIds outputs;
    for (Tensor& output : folded.outputs)
      outputs.push_back(output ? program_.constant(std::move(output)) : kAbsent);
    bind(node, outputs);
  }

  // The values that are read after this region: by later nodes, by the barrier, or as outputs of the graph.
  // Later regions look up an initializer themselves, but the barrier and the caller do not.
  std::set<std::string> names_to_pass_on(const GraphCursor& rest) const {
    std::set<std::string> names;
    for (const auto& [name, value] : values_) {
      const bool is_initializer = program_.is_constant(value) && analysis_.initializers.contains(name);
      if (name == kSeedName ? !cursor_.at_end() : !is_initializer && cursor_.is_read_from_here(name))
        names.insert(name);
    }
    for (const auto& constant : remainder_.constants) {
      if (cursor_.is_read_from_here(constant.first)) names.insert(constant.first);
    }
    const auto add_initializer = [&](const std::string& name) {
      if (analysis_.initializers.contains(name)) names.insert(name);
    };
    if (region_.barrier != nullptr) std::ranges::for_each(region_.barrier->inputs, add_initializer);
    if (rest.at_end()) std::ranges::for_each(rest.graph().outputs, add_initializer, &ValueInfo::name);
    return names;
  }

  void add_result(const std::string& name, ValueId value, bool is_item) {
    region_.result_names.push_back(name);
    region_.result_is_item.push_back(is_item);
    program_.add_result(value);
  }

  // A value that is computed at run time becomes a result of the program. A folded one is given to the rest
  // as a constant.
  void connect_rest() {
    Remainder& rest = region_.rest;
    rest.next = cursor_;
    if (region_.barrier != nullptr) rest.next.advance();
    for (const std::string& name : names_to_pass_on(rest.next)) {
      const ValueId value = lookup(name);
      if (is_half(program_[value].operand.declared)) rest.declared[name] = program_[value].operand.declared;
      if (program_.symbols() != nullptr) rest.symbolic[name] = (*program_.symbols())[value];
      if (program_.is_constant(value)) {
        rest.constants[name] = program_.elements(value);
      } else {
        add_result(name, value, /*is_item=*/false);
      }
    }
    for (const auto& [name, items] : lists_.all()) {
      if (!cursor_.is_read_from_here(name)) continue;
      if (items.empty()) rest.constants[name] = Sequence().as_tensor();
      for (const ValueId item : items) add_result(name, item, /*is_item=*/true);
    }
    if (region_.barrier != nullptr && is_loop(*region_.barrier)) {
      const Node& loop = *region_.barrier;
      region_.loop_body = std::make_unique<Remainder>(
          Remainder{at_place(describe(loop), [&] { return GraphCursor(loop.attributes.graph("body")); })});
      region_.loop_body->constants = rest.constants;
      region_.loop_body->declared = rest.declared;
    }
    if (region_.barrier != nullptr && program_.symbols() != nullptr)
      pass_on_barrier_symbols(*region_.barrier);
  }

  Region& region_;
  passes::Program& program_;
  const Remainder& remainder_;
  const ModelAnalysis& analysis_;
  const FindPin& find_pin_;
  /// It stays at the barrier, if there is one.
  GraphCursor cursor_;
  /// Set once the If at the cursor has been decided.
  std::optional<bool> chosen_branch_;
  std::vector<const Tensor*> given_;
  std::unordered_map<std::string, ValueId> values_;
  ItemLists lists_{program_, [this](const std::string& name) { return lookup(name); }};
  Refusals refusals_;
};

}  // namespace

std::string describe(const Node& node) { return text("node '", node.name, "' (", node.op, ")"); }

SymbolicScope symbolic_inputs(const std::vector<ValueInfo>& inputs) {
  SymbolicScope scope;
  std::map<std::string, passes::Dim> named;
  for (const ValueInfo& input : inputs) {
    passes::Symbolic& symbolic = scope[input.name];
    if (!input.shape) {
      symbolic.depends_on = passes::Dim::unknown({input.name});
      continue;
    }
    for (const Dimension& dim : *input.shape) {
      const std::string name =
          dim.symbol.empty() ? text(input.name, "[", symbolic.shape.size(), "]") : dim.symbol;
      symbolic.shape.push_back(dim.size >= 0
                                   ? passes::Dim()
                                   : named.try_emplace(name, passes::Dim::unknown({name})).first->second);
    }
  }
  return scope;
}

void specialize(Region& region, const Remainder& remainder, const Scope& scope, const ModelAnalysis& analysis,
                const FindPin& find_pin, const SymbolicScope* inputs) {
  Specializer(region, remainder, scope, analysis, find_pin, inputs).run();
}

}  // namespace nnpa::plan
