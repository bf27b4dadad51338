#include "nnpa/runtime/plan/compiled_names.hpp"

#include <algorithm>

#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/passes/symbols/symbols.hpp"
#include "nnpa/runtime/plan/name_pattern.hpp"

namespace nnpa::plan {

std::vector<TensorType> symbolic_types(const passes::Program& program, const passes::ValueIds& values) {
  std::vector<TensorType> types(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] == passes::kAbsent) continue;
    types[i] = {program[values[i]].operand.declared, program.shape(values[i])};
    for (std::size_t axis = 0; axis < types[i].shape.size(); ++axis) {
      if (!program.symbols()->shape(values[i])[axis].is_static()) types[i].shape[axis] = -1;
    }
  }
  return types;
}

bool is_renamed(const passes::CompiledNode& compiled, const Node& origin) {
  // A type such as MaxPoolSingleOut or ReduceMeanV13 is the compiler's word for the same node, not a rewrite.
  // An old Softmax keeps its type, but is replaced by today's.
  return compiled.name != origin.name || !compiled.type.starts_with(origin.op) ||
         (origin.op == "Softmax" && origin.opset < 13);
}

std::string made_up_name_pattern(std::string_view stem) {
  return literal_pattern(stem) + "(-Initializer_.*)?_[0-9]+";
}

std::string_view stem_of(std::string_view name) {
  const std::size_t end = name.find_last_not_of("0123456789");
  const bool numbered = end != std::string_view::npos && end + 1 < name.size() && name[end] == '_';
  return numbered ? name.substr(0, end) : std::string_view();
}

bool stem_mentions(std::string_view stem, std::string_view node) {
  for (std::size_t at = stem.find(node); at != std::string_view::npos; at = stem.find(node, at + 1)) {
    const std::size_t end = at + node.size();
    if ((at == 0 || stem[at - 1] == '-') && (end == stem.size() || stem[end] == '-')) return true;
  }
  return false;
}

bool is_stem_of_unnamed(std::string_view stem) {
  if (stem.empty()) return false;
  // The type may follow the name of the node that gives the first operand.
  if (stem.starts_with("onnx.") || stem.find("_onnx.") != std::string_view::npos) return true;
  return std::ranges::all_of(split_list(stem, "-"),
                             [](const std::string& part) { return part.starts_with("Initializer_"); });
}

bool may_be_unnamed(const Node& node) { return stem_of(node.name).ends_with(node.op); }

}  // namespace nnpa::plan
