// Recognises the instructions that QEMU lacks.
#pragma once

#include <cstddef>
#include <cstdint>

#include "nnpa/sim/s390x/protocol.hpp"

namespace nnpa::s390x::guest {

enum class Kind : std::uint8_t {
  other,
  nnpa,
  stfle,  ///< STORE FACILITY LIST EXTENDED, which QEMU has, but which must report the NNPA facility.
  conversion,
  z17,  ///< A general instruction that came with the z17. It is reported, and not emulated.
};

struct Instruction {
  Kind kind = Kind::other;
  Conversion conversion{};
  /// A conversion's vector registers: the result and the sources.
  std::uint8_t v1 = 0, v2 = 0, v3 = 0;
  /// STFLE's operand.
  std::uint8_t base = 0;
  std::uint16_t displacement = 0;

  constexpr bool is_emulated() const { return kind != Kind::other && kind != Kind::z17; }
};

/// The first two bits of an instruction give its length.
constexpr std::size_t length_of(const std::uint8_t* code) {
  return code[0] < 0x40 ? 2 : (code[0] < 0xC0 ? 4 : 6);
}

/// A quick test that most instructions fail, for the sweep's inner loop.
constexpr bool may_matter(const std::uint8_t* code) {
  return code[0] == 0xB2 || code[0] == 0xB9 || code[0] == 0xE3 || code[0] == 0xE6 || code[0] == 0xE7;
}

/// Reads no more than the instruction's length.
Instruction decode(const std::uint8_t* code);

}  // namespace nnpa::s390x::guest
