// The placer that gives a program its least estimated time.
#pragma once

#include "nnpa/runtime/plan/placement/placer.hpp"

namespace nnpa::plan {

std::vector<PlacedOp> place_by_min_cut(passes::Program& program, const PlacementContext& context);

}  // namespace nnpa::plan
