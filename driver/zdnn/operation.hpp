// What the calls that submit instructions have in common.
#pragma once

#include <zdnn.h>

#include <algorithm>
#include <cstdint>

#include "library.hpp"

namespace nnpa::zdnn {

/// A caller's option as a code of the instruction. A value too wide for its field must stay invalid there.
template <typename Code>
Code to_code(int option) {
  constexpr unsigned kInvalidInEveryField = 7;
  return static_cast<Code>(std::min(static_cast<unsigned>(option), kInvalidInEveryField));
}

/// Fails with `status` unless the value is a number in the device's format.
std::uint16_t finite_cell(Library& library, float value, const char* name, zdnn_status status);
void require_clip_range(std::int8_t clip_min, std::int8_t clip_max);
/// For calls that zDNN makes with parameter block format 1 whatever their arguments.
void require_second_format(Library& library);

}  // namespace nnpa::zdnn
