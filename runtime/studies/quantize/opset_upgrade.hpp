// Brings a model up to the first opset that has QuantizeLinear.
#pragma once

#include "nnpa/runtime/graph/graph.hpp"

namespace nnpa::quantizer {

inline constexpr int kFirstQdqOpset = 10;

/// `opset` is the model's, and older than kFirstQdqOpset. Fails, as unsupported, where a node's meaning
/// would change.
std::shared_ptr<const Graph> with_qdq_opset(const std::shared_ptr<const Graph>& graph, int opset);

}  // namespace nnpa::quantizer
