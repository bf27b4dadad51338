#include "nnpa/runtime/session/support.hpp"

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/onnx/node_checks.hpp"
#include "nnpa/runtime/passes/folding.hpp"
#include "nnpa/runtime/passes/program.hpp"
#include "nnpa/runtime/plan/model_analysis.hpp"

namespace nnpa {
namespace {

/// Stands in for what is open in the operands' shapes.
struct Guess {
  std::size_t rank;
  std::int64_t size;
};

void check_version(const Node& node) {
  if (onnx::has_retired_semantics(node))
    unsupported("its meaning in opset ", node.opset, " is not supported");
  const int newest = onnx::newest_known_opset(node.domain).value_or(kLatestOpset);
  if (node.opset > newest && node.opset != kLatestOpset)
    unsupported("it is of opset ", node.opset, ", and the newest that nnpa-sim knows is ", newest);
}

void check_types(const Strings& names, const KnownValues& values) {
  for (const std::string& name : names) {
    const auto known = values.find(name);
    if (known == values.end()) continue;
    const ValueInfo& info = known->second.info;
    const bool is_supported = info.container.empty()
                                  ? info.dtype == DType::undefined || element_size(info.dtype) != 0
                                  : info.container == "sequence";
    if (!is_supported) unsupported("'", name, "' is ", info.describe(), ", which is not supported");
  }
}

/// Plans the node alone, as a session would. Operators check their attributes only when they are planned.
class Trial {
 public:
  Trial(const Node& node, const ops::Operator& definition, const KnownValues& values)
      : node_(node), definition_(definition), values_(values) {}

  /// False if the element type of an operand is unknown, or it is no tensor.
  bool is_possible() const {
    return std::ranges::all_of(node_.inputs, [&](const std::string& name) {
      const auto known = values_.find(name);
      return name.empty() || (known != values_.end() &&
                              (known->second.constant || known->second.info.dtype != DType::undefined));
    });
  }

  /// Returns false if the operator rejects the operands, and the guess may be to blame.
  bool run(const Guess& guess) {
    ops::WeightCache weights;
    passes::Program program(weights);
    try {
      passes::ValueIds inputs;
      for (std::size_t i = 0; i < node_.inputs.size(); ++i) inputs.push_back(add_operand(program, i, guess));
      program.set_seed(program.input({DType::uint64, {}}, DType::undefined));
      program.add(node_, inputs, {&node_});
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::unsupported || !has_guessed_) throw;
      return false;
    }
    if (!program.warnings().empty()) unsupported(program.warnings().front());
    return true;
  }

 private:
  Shape shape_of(const ValueInfo& info, const Guess& guess) {
    has_guessed_ |= !info.shape;
    Shape shape;
    for (const Dimension& dim : info.shape.value_or(std::vector<Dimension>(guess.rank))) {
      has_guessed_ |= dim.size < 0;
      shape.push_back(dim.size < 0 ? guess.size : dim.size);
    }
    return shape;
  }

  passes::ValueId add_operand(passes::Program& program, std::size_t index, const Guess& guess) {
    if (node_.inputs[index].empty()) return passes::kAbsent;
    const auto& [info, constant] = values_.at(node_.inputs[index]);
    if (constant) return program.constant(constant);
    const TensorType type{is_half(info.dtype) ? DType::float32 : info.dtype, shape_of(info, guess)};
    const passes::ValueId input = program.input(type, info.dtype);
    if (std::ranges::count(definition_.value_inputs, index) != 0) {
      // Ones switch on what an operand can switch on, such as Dropout's training mode.
      has_guessed_ = true;
      program[input].operand.value = passes::evaluate("Cast", {Tensor::of(type.shape, Ints(type.size(), 1))},
                                                      {{"to", static_cast<std::int64_t>(type.dtype)}});
    }
    return input;
  }

  const Node& node_;
  const ops::Operator& definition_;
  const KnownValues& values_;
  bool has_guessed_ = false;
};

void check_node(const Node& node, const KnownValues& values) {
  const bool is_control_flow = plan::is_if(node) || plan::is_loop(node);
  const ops::Operator* definition = ops::Registry::instance().find(node);
  if (definition == nullptr && !is_control_flow)
    unsupported("the operator ", ops::qualified_name(node), " is not supported");
  check_version(node);
  check_types(node.inputs, values);
  check_types(node.outputs, values);
  for (const Graph* subgraph : plan::subgraphs_of(node)) {
    for (const Node& inner : subgraph->nodes)
      at_place(text("its node '", inner.name, "'"), [&] { check_node(inner, values); });
  }
  // The others run between plans, on values that cannot be made up.
  if (is_control_flow || (!definition->prepare && !definition->expand) || definition->evaluate) return;
  Trial trial(node, *definition, values);
  if (!trial.is_possible()) return;
  for (const Guess& guess : {Guess{2, 1}, Guess{3, 2}, Guess{4, 16}, Guess{1, 64}}) {
    if (trial.run(guess)) return;
  }
}

}  // namespace

Support query_support(const Node& node, const KnownValues& values) {
  try {
    check_node(node, values);
    return {};
  } catch (const Error& error) {
    return {false, error.what()};
  }
}

}  // namespace nnpa
