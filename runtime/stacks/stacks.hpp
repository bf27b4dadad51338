// The software stacks that can be simulated.
#pragma once

#include "nnpa/runtime/plan/stack.hpp"

namespace nnpa::stacks {

/// Our own runtime, which is the best that we know how to do.
const plan::Stack& nnpa_sim();

const plan::Stack& find(StackKind kind);

}  // namespace nnpa::stacks
