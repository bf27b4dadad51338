// Whether an operation that the device could run must stay in fp32 all the same.
#pragma once

#include <string>

#include "nnpa/runtime/lowering/device_call.hpp"
#include "nnpa/runtime/passes/program.hpp"

namespace nnpa::plan {

/// A clause for the user, or nothing if 16 bits will do. It looks at the constants as the form has them, so
/// no rewrite can make one that escapes it.
std::string why_fp32_is_needed(const passes::Op& op, const lowering::DeviceForm& form,
                               isa::CellFormat format);

}  // namespace nnpa::plan
