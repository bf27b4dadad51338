// Constants, and the values that pass between regions, lie wherever the process put them, or in timing mode
// nowhere. Each gets a space of simulated addresses instead, which is the same in every mode and every run.
#pragma once

#include <cstdint>
#include <string>

#include "nnpa/runtime/plan/region.hpp"

namespace nnpa::plan {

/// The space of the model's value with this name.
std::uint64_t space_of(const std::string& name);

/// Fills in StepOperand::host_space throughout the region's schedule.
void assign_host_spaces(Region& region);

}  // namespace nnpa::plan
