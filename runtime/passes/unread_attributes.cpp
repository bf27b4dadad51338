#include "nnpa/runtime/passes/unread_attributes.hpp"

#include <algorithm>

#include "nnpa/runtime/graph/annotations.hpp"

namespace nnpa::passes {
namespace {

bool needs_no_reader(const Node& node, const std::string& name) {
  // ONNX leaves names with two underscores to tools, for notes of their own.
  if (name == kAnnotatedShape || name.starts_with("__")) return true;
  // The file's reader has refused the nodes whose meaning these would change.
  return node.domain.empty() && node.opset < 7 &&
         (name == "broadcast" || name == "consumed_inputs" || name == "is_test");
}

}  // namespace

Strings unread_attribute_warnings(const Node& node, const Strings& unread, const Strings& known) {
  Strings warnings;
  for (const std::string& name : unread) {
    if (needs_no_reader(node, name) || std::ranges::count(known, name) != 0) continue;
    warnings.push_back(text("node '", node.name, "': the attribute '", name, "' is ignored, as nnpa-sim's ",
                            node.op, " does not read it; the result may be wrong"));
  }
  return warnings;
}

}  // namespace nnpa::passes
