// The instruction sets that the kernels choose among at run time.
#pragma once

#include "nnpa/sim/kernels/parallel.hpp"

namespace nnpa::kernels {

/// Calls `work(name)` once for each set that this processor runs, with the whole process held to that set.
/// For tests: no other thread may be in a kernel meanwhile.
void for_each_instruction_set(FunctionRef<void(const char*)> work);

}  // namespace nnpa::kernels
