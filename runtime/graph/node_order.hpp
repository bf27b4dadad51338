// Sorts a graph's nodes topologically.
#pragma once

#include <vector>

#include "nnpa/runtime/graph/graph.hpp"

namespace nnpa {

/// Puts each node after those that it reads, and otherwise keeps the order. Fails on a cycle.
void sort_nodes(std::vector<Node>& nodes);

}  // namespace nnpa
