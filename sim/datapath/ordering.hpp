// Loops that only compare cells. In both formats, cells order as their signed magnitudes do, with the
// non-numbers at the ends, so nothing is decoded.
#pragma once

#include <cstdint>

#include "nnpa/sim/datapath/codec.hpp"

namespace nnpa::datapath {

constexpr std::int32_t rank_of(std::uint16_t cell) { return cell < 0x8000 ? cell : 0x8000 - cell; }

struct Ranks {
  std::int32_t least = 0, greatest = 0;
};

/// Of one or more whole sticks.
Ranks rank_range(const Sticks& sticks);

/// Makes negative numbers zero and limits the rest to `ceiling`, a positive cell. Writes whole sticks, as
/// Codec::encode does, and returns the range-violation flag.
bool rectify(isa::CellFormat format, const Sticks& from, std::uint16_t ceiling, const Sticks& to);

}  // namespace nnpa::datapath
