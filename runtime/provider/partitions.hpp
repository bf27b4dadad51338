// Groups the nodes that we can run into as few partitions as form no cycle with the others.
#pragma once

#include <vector>

#include "nnpa/runtime/session/support.hpp"

namespace nnpa::provider {

/// Indices of a graph's nodes, in order.
using Partition = std::vector<std::size_t>;

/// `refusals` has an entry for each node: why it runs elsewhere, or nothing. Only a plain tensor can enter or
/// leave a partition, so this also refuses each node that would pass anything else across that border.
std::vector<Partition> find_partitions(const Graph& graph, const KnownValues& values, Strings& refusals);

}  // namespace nnpa::provider
