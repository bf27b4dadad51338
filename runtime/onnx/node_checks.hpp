// Rules about a graph's nodes that do not depend on how the file stores them.
#pragma once

#include <optional>
#include <string_view>

#include "nnpa/runtime/graph/graph.hpp"

namespace nnpa::onnx {

/// Whether the node has a meaning from before opset 7 that later opsets dropped.
bool has_retired_semantics(const Node& node);

/// The newest opset whose changes the operators follow. It is absent for a domain that they are not in.
std::optional<int> newest_known_opset(std::string_view domain);

}  // namespace nnpa::onnx
