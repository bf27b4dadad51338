#include "nnpa/runtime/stacks/onnx_mlir/names.hpp"

#include <map>
#include <set>

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/plan/compiled_names.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/rewrites.hpp"

namespace nnpa::stacks::onnx_mlir {
namespace {

std::string compiled_type(const Op& op) {
  const Node& node = *op.origin.node;
  if (is_piece_of_whole(op)) return node.op;
  if (op.is("FusedMatMul")) return "Gemm";
  if (op.is("MaxPool")) return "MaxPoolSingleOut";
  if (op.is("BatchNormalization")) return "BatchNormalizationInferenceMode";
  // The reductions took their axes as an attribute until opset 18, and the compiler keeps that form apart.
  const bool is_older_form = node.opset < 18 || node.op.starts_with("Global");
  if (op.node.op.starts_with("Reduce") && !op.is("ReduceSum") && is_older_form) return op.node.op + "V13";
  return op.node.op;
}

// A rewrite names its result after all the nodes that it matched, the last one first.
std::map<const Node*, Strings> merged_names(const Program& program) {
  std::map<const Node*, std::set<const Node*, std::greater<>>> members;
  std::set<const Node*> alive;
  for (const Op* op : program.schedule()) alive.insert(op->origin.node);
  for (const auto& [node, target] : program.fused_into()) {
    // A scale that went into weights leaves no trace in a name.
    const bool was_scale = target->op == "MatMul" && node->op != "Add";
    if (!alive.contains(node) && !was_scale) members[target].insert({node, target});
  }
  std::map<const Node*, Strings> names;
  for (const auto& [target, nodes] : members) {
    for (const Node* node : nodes) names[target].push_back(node->name);
  }
  return names;
}

// A rebuilt operator has the name of its last Mul alone. A layer normalisation works for that node already.
std::string compiled_name(const Op& op, const std::map<const Node*, Strings>& merged) {
  const auto names = merged.find(op.origin.node);
  if (names == merged.end() || op.node.op.ends_with("LayerNormalization")) return op.origin.node->name;
  return op.is("Gelu") ? names->second.front() : joined(names->second, "-");
}

}  // namespace

bool is_piece_of_whole(const Op& op) {
  // The compiler takes these apart as well.
  static const std::set<std::string_view> decomposed{
      "Attention",        "BatchNormalization", "CastLike", "ConstantOfShape", "Einsum", "Pow",
      "RMSNormalization", "RotaryEmbedding",    "Sum"};
  const Node& node = *op.origin.node;
  const bool was_emitted = op.node.name.empty();
  const ops::Operator* definition = ops::Registry::instance().find(node);
  return was_emitted && definition != nullptr && definition->expand && !decomposed.contains(node.op);
}

void name_operations(Program& program) {
  const std::map<const Node*, Strings> merged = merged_names(program);
  for (Op* op : program.schedule()) {
    op->origin.compiled = std::make_shared<const passes::CompiledNode>(
        passes::CompiledNode{.type = compiled_type(*op),
                             .name = compiled_name(*op, merged),
                             .inputs = plan::symbolic_types(program, op->inputs),
                             .outputs = plan::symbolic_types(program, op->outputs)});
  }
}

}  // namespace nnpa::stacks::onnx_mlir
