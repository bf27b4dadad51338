// Decides whether the device accepts an instruction.
#pragma once

#include <cstdint>

#include "nnpa/firmware/capabilities.hpp"
#include "nnpa/firmware/isa/instruction.hpp"

namespace nnpa::firmware {

/// Whether the tensors will be read and written. If not, a null address is as good as any.
enum class Access : std::uint8_t { data, addresses_only };

/// Returns ConditionCode::complete, or the first fault: general response codes come first, then the
/// function's own, then data exceptions. `format` is that of the block that held the instruction.
isa::Completion validate(const isa::Instruction& instruction, std::uint16_t format,
                         const Capabilities& capabilities, Access access = Access::data);

}  // namespace nnpa::firmware
