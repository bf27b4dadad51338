// An attribute that nothing reads may change what a node means, so the user is told of it.
#pragma once

#include "nnpa/runtime/graph/graph.hpp"

namespace nnpa::passes {

/// A warning for each of a node's `unread` attributes, but those that are `known` to its operator and those
/// that any node may have.
Strings unread_attribute_warnings(const Node& node, const Strings& unread, const Strings& known);

}  // namespace nnpa::passes
