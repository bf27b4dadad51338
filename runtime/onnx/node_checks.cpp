#include "nnpa/runtime/onnx/node_checks.hpp"

#include <array>

namespace nnpa::onnx {

std::optional<int> newest_known_opset(std::string_view domain) {
  if (domain.empty()) return 29;
  if (domain == "ai.onnx.ml") return 5;
  if (domain == "com.microsoft") return 1;
  return std::nullopt;
}

bool has_retired_semantics(const Node& node) {
  if (!node.domain.empty() || node.opset >= 7) return false;
  // The old broadcasting rule aligned an operand at an axis; without one it is a case of numpy's.
  if (node.attributes.has("broadcast") && node.attributes.has("axis")) return true;
  // These were in training mode unless told otherwise.
  if (node.op == "BatchNormalization" || node.op == "Dropout") return !node.attributes.flag("is_test");
  constexpr auto kFirstCurrentOpset = std::to_array<std::pair<std::string_view, int>>({
      {"Cast", 6},
      {"Concat", 4},
      {"GRU", 3},
      {"Pad", 2},
      {"PRelu", 7},
      {"Reshape", 5},
      {"Split", 2},
      {"Tile", 6},
      {"Upsample", 7},
      {"LpPool", 2},
      {"GlobalLpPool", 2},
  });
  return std::ranges::any_of(kFirstCurrentOpset, [&](const auto& entry) {
    return node.op == entry.first && node.opset < entry.second;
  });
}

}  // namespace nnpa::onnx
