// The values and the IEEE flags of the conversion instructions, in integer arithmetic alone.
#pragma once

#include <array>
#include <cstdint>

#include "nnpa/sim/s390x/protocol.hpp"

namespace nnpa::s390x::guest {

// Flags of the floating-point control register. Rounding never sets the inexact flag, which zDNN would take
// for a failure.
inline constexpr std::uint32_t kInvalid = 0x00800000, kOverflow = 0x00200000, kUnderflow = 0x00100000;

/// Two vector registers, as halfwords. An fp32 takes two of them, the high one first.
using VectorPair = std::array<std::uint16_t, 16>;

/// Replaces the first vector with the result, and returns the flags. Only VCRNF reads the second.
std::uint32_t convert(Conversion conversion, VectorPair& vectors);

}  // namespace nnpa::s390x::guest
