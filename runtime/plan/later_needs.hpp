// Follows needs for more than 16 bits across the ends of regions, where one program cannot see them.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "nnpa/runtime/passes/fragile/need.hpp"

namespace nnpa::plan {

using NeedsByName = std::unordered_map<std::string, passes::Need>;

/// What the nodes that read each value need of it. `nodes` are as in ModelAnalysis.
NeedsByName find_needs(const std::vector<const Node*>& nodes);

}  // namespace nnpa::plan
