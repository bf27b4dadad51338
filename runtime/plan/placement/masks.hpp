// Finds the operations that attention masks flow through.
#pragma once

#include <vector>

#include "nnpa/runtime/passes/program.hpp"

namespace nnpa::plan {

/// By position in the schedule, whether an operand may hold a mask's value: an infinity, a number beyond
/// `largest`, or one so negative that 16 bits lose whatever is added to it.
std::vector<bool> find_masked_operations(const passes::Program& program, float largest);

}  // namespace nnpa::plan
