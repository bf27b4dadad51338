// Says whether the runtime can run one node, for a caller that shares a model out among several runtimes.
#pragma once

#include <map>
#include <string>

#include "nnpa/runtime/graph/graph.hpp"

namespace nnpa {

/// What is known of an operand before the model runs.
struct KnownValue {
  ValueInfo info;
  /// Its elements, if it is a constant. A deferred tensor is loaded only if the answer depends on them.
  Tensor constant;
};

/// By the names that nodes give them. Any may be missing.
using KnownValues = std::map<std::string, KnownValue>;

struct Support {
  bool is_supported = true;
  /// Why not.
  std::string reason;
};

/// Checks the operator, its version, its attributes and the operands' types, and does the same for the nodes
/// of its subgraphs. A node is not supported if a Session would refuse it, or would warn that its result may
/// be wrong. The less is known of the operands, the less can be checked, so a run may still refuse the node.
/// Whether it runs on the accelerator is another matter, which a Report gives.
Support query_support(const Node& node, const KnownValues& values = {});

}  // namespace nnpa
