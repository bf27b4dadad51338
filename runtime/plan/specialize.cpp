#include "nnpa/runtime/plan/specialize.hpp"

#include <deque>
#include <ranges>
#include <set>

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/passes/folding.hpp"
#include "nnpa/runtime/passes/symbols/symbols.hpp"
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
        pending_(remainder.nodes.begin(), remainder.nodes.end()) {
    if (model_inputs != nullptr) program_.track_symbols();
    for (const auto& [name, tensor] : scope) {
      const ValueId input = program_.input(tensor.type(), declared_type(name));
      region_.input_names.push_back(name);
      region_.inputs.push_back(input);
      given_.push_back(&tensor);
      values_[name] = input;
      if (model_inputs != nullptr)
        recall_symbols(input, name, remainder.symbolic.contains(name) ? remainder.symbolic : *model_inputs);
    }
  }

  void run() {
    while (!pending_.empty() && region_.barrier == nullptr) {
      const Remainder::Pending next = pending_.front();
      pending_.pop_front();
      if (!take_or_refuse(next)) {
        pending_.push_front(next);
        break;
      }
      region_.nodes.push_back(next.node);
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
    if (!region_.loop_body) {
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

  bool take_or_refuse(const Remainder::Pending& next) {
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
  bool take(const Remainder::Pending& next) {
    const Node& node = *next.node;
    if (is_if(node)) return take_if(node, next.taken_branch);
    if (is_loop(node)) {
      region_.barrier = &node;
      return true;
    }
    ValueIds inputs;
    for (const std::string& name : node.inputs) inputs.push_back(lookup(name));
    const ops::Operator& definition = *ops::Registry::instance().find(node);
    if (definition.evaluate) {
      fold_or_defer(node, inputs);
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

  // The branch that is taken joins the nodes around it, so that fusion and placement see through the If.
  bool take_if(const Node& node, const Graph* taken) {
    if (taken != nullptr) {
      ValueIds outputs;
      for (const ValueInfo& output : taken->outputs) outputs.push_back(lookup(output.name));
      bind(node, outputs);
      return true;
    }
    require(node.inputs.size() == 1 && !node.inputs[0].empty(), "it needs one input, the condition");
    const ValueId condition = lookup(node.inputs[0]);
    require(program_.type(condition).size() == 1, "its condition is ", program_.type(condition).describe(),
            ", not one value");
    if (!specialize_on(condition)) return false;
    const Graph& branch =
        node.attributes.graph(program_.elements(condition).to_ints()[0] != 0 ? "then_branch" : "else_branch");
    pending_.push_front({&node, &branch});
    for (const Node& inner : std::views::reverse(branch.nodes)) pending_.push_front({&inner});
    return true;
  }

  void fold_or_defer(const Node& node, const ValueIds& inputs) {
    if (!std::ranges::all_of(inputs, [&](ValueId v) { return v == kAbsent || program_.is_constant(v); })) {
      region_.barrier = &node;
      return;
    }
    std::vector<Tensor> constants;
    for (const ValueId input : inputs)
      constants.push_back(input == kAbsent ? Tensor() : program_.elements(input));
    ops::Evaluated folded = passes::evaluate_node(node, passes::as_operands(constants));
    ValueIds outputs;
    for (Tensor& output : folded.outputs)
      outputs.push_back(output ? program_.constant(std::move(output)) : kAbsent);
    bind(node, outputs);
  }

  // Passes on every value that is read after this region: by later nodes, by the barrier, or as an output of
  // the graph. A value that is computed at run time becomes a result of the program. A folded one is given to
  // the rest as a constant. An initializer needs neither, as later regions look it up themselves, unless the
  // barrier or the caller reads it directly.
  void connect_rest() {
    Remainder& rest = region_.rest;
    rest.nodes.assign(pending_.begin(), pending_.end());
    rest.outputs = remainder_.outputs;
    std::set<std::string> wanted(rest.outputs.begin(), rest.outputs.end());
    if (region_.barrier != nullptr) pending_.push_back({region_.barrier});
    for (const Remainder::Pending& later : pending_) {
      if (later.taken_branch != nullptr) {
        for (const ValueInfo& output : later.taken_branch->outputs) wanted.insert(output.name);
      } else {
        for (std::string& name : values_read(*later.node)) wanted.insert(std::move(name));
      }
    }
    for (const std::string& name : wanted) {
      const bool ends_here = pending_.empty() || (region_.barrier != nullptr &&
                                                  std::ranges::count(region_.barrier->inputs, name) != 0);
      const bool is_output = std::ranges::count(rest.outputs, name) != 0;
      const bool exists = values_.contains(name) || remainder_.constants.contains(name) ||
                          ((ends_here || is_output) && analysis_.initializers.contains(name));
      if (!exists) continue;
      const ValueId value = lookup(name);
      if (is_half(program_[value].operand.declared)) rest.declared[name] = program_[value].operand.declared;
      if (program_.symbols() != nullptr) rest.symbolic[name] = (*program_.symbols())[value];
      if (program_.is_constant(value)) {
        rest.constants[name] = program_.elements(value);
      } else {
        region_.result_names.push_back(name);
        program_.add_result(value);
      }
    }
    if (region_.barrier != nullptr && is_loop(*region_.barrier)) {
      region_.loop_body = std::make_unique<Remainder>(at_place(describe(*region_.barrier), [&] {
        return Remainder::whole(region_.barrier->attributes.graph("body"));
      }));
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
  std::deque<Remainder::Pending> pending_;
  std::vector<const Tensor*> given_;
  std::unordered_map<std::string, ValueId> values_;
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
