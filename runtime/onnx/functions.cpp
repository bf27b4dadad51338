#include "nnpa/runtime/onnx/functions.hpp"

#include "nnpa/runtime/onnx/reader.hpp"

namespace nnpa::onnx {

std::string canonical_domain(const std::string& domain) { return domain == "ai.onnx" ? "" : domain; }

void check_nesting(int depth) {
  require(depth <= kMaxNesting, "graphs and functions are nested more than ", kMaxNesting, " deep");
}

void check_node_count(std::int64_t count) {
  require(count <= kMaxNodes, "with its functions inlined, the model is over the limit of ", kMaxNodes,
          " nodes");
}

Functions::Functions(const wire::Model& model) {
  for (const wire::Function& function : model.functions()) {
    const std::array key = {canonical_domain(function.domain()), function.name(), function.overload()};
    require(functions_.emplace(key, &function).second, "the function '", function.name(),
            "' is defined twice");
  }
  count_inlined(model.graph().nodes(), 0);
}

const wire::Function* Functions::called_by(const wire::Node& node) const {
  if (functions_.empty()) return nullptr;
  const auto found = functions_.find({canonical_domain(node.domain()), node.op(), node.overload()});
  return found == functions_.end() ? nullptr : found->second;
}

std::int64_t Functions::count_inlined(const List<wire::Node>& nodes, int depth) {
  if (!nodes.empty()) check_nesting(depth);
  std::int64_t count = nodes.size();
  for (const wire::Node& node : nodes) {
    if (const wire::Function* function = called_by(node)) count += count_inlined(*function, depth + 1);
    for (const wire::Attribute& attribute : node.attributes())
      count += count_inlined(attribute.graph().nodes(), depth + 1);
    check_node_count(count);
  }
  return count;
}

std::int64_t Functions::count_inlined(const wire::Function& function, int depth) {
  constexpr std::int64_t kBeingCounted = -1;
  const auto [entry, is_new] = sizes_.emplace(&function, kBeingCounted);
  if (is_new) entry->second = count_inlined(function.nodes(), depth);
  require(entry->second != kBeingCounted, "the function '", function.name(), "' calls itself");
  return entry->second;
}

}  // namespace nnpa::onnx
