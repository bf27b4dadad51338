// Which instructions resemble those that were timed on hardware.
#pragma once

#include "nnpa/firmware/isa/functions.hpp"
#include "nnpa/firmware/isa/instruction.hpp"

namespace nnpa::sim {

bool is_in_measured_domain(const isa::Instruction& instruction, isa::Generation generation);

}  // namespace nnpa::sim
