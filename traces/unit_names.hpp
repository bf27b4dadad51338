// The names of an accelerator's units, in traces and reports.
#pragma once

#include <array>
#include <string_view>

namespace nnpa::traces {

/// By Unit. Old traces are read by these names, so a new unit goes at the end and none is ever renamed.
inline constexpr std::array<std::string_view, 6> kUnitNames{"command",  "mover",      "fp16_array",
                                                            "s8_array", "activation", "write_back"};

}  // namespace nnpa::traces
