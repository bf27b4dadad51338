// Runs a compute micro-op on the data in a scratchpad.
#pragma once

#include <cstddef>

#include "nnpa/firmware/isa/device.hpp"
#include "nnpa/firmware/micro_op.hpp"

namespace nnpa::sim {

/// Returns the range-violation flag.
bool compute_block(const isa::Instruction& instruction, const isa::Extensions& extensions,
                   const firmware::MicroOp& op, std::byte* scratchpad);

}  // namespace nnpa::sim
