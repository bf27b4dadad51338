// Matches as many bits as it can, because hand-written code may keep tables among its instructions.
#include "decoder.hpp"

namespace nnpa::s390x::guest {
namespace {

Instruction decode_stfle(const std::uint8_t* code) {
  const auto base = static_cast<std::uint8_t>(code[2] >> 4);
  const auto displacement = static_cast<std::uint16_t>((code[2] & 0xF) << 8 | code[3]);
  // The operand must be a doubleword in the program's memory.
  if (base == 0 || displacement % 8 != 0) return {};
  return {.kind = Kind::stfle, .base = base, .displacement = displacement};
}

Instruction decode_conversion(const std::uint8_t* code) {
  // A register's fifth bit is in the low half of byte 4.
  const auto vector = [&](int low_bits, int fifth_bit) {
    return static_cast<std::uint8_t>(low_bits | ((code[4] & fifth_bit) != 0 ? 16 : 0));
  };
  // The formats are 0 for DLFloat16, 1 for fp16 and 2 for fp32.
  const auto with_formats = [&](Conversion conversion, int to, int from) -> Instruction {
    const int unused = conversion == Conversion::vcrnf ? code[2] & 0xF : code[2];
    if (unused != 0 || code[3] != from || code[4] >> 4 != to) return {};
    return {Kind::conversion, conversion, vector(code[1] >> 4, 8), vector(code[1] & 0xF, 4),
            vector(code[2] >> 4, 2)};
  };
  switch (code[5]) {
    case 0x75: return with_formats(Conversion::vcrnf, 0, 2);
    case 0x56: return with_formats(Conversion::vclfnh, 2, 0);
    case 0x5E: return with_formats(Conversion::vclfnl, 2, 0);
    case 0x55: return with_formats(Conversion::vcnf, 0, 1);
    case 0x5D: return with_formats(Conversion::vcfn, 1, 0);
    default: return {};
  }
}

/// Those that compilers emit for -march=z17.
bool came_with_z17(const std::uint8_t* code) {
  switch (code[0]) {
    case 0xB9:  // CLZG, CTZG, BEXTG and BDEPG
      return code[1] == 0x68 || code[1] == 0x69 || code[1] == 0x6C || code[1] == 0x6D;
    case 0xE3:  // LXAB to LLXAQ
      return code[5] >= 0x60 && code[5] <= 0x69;
    case 0xE7:  // VGEM, VEVAL, VBLEND, and the vector divisions
      return code[5] == 0x54 || code[5] == 0x88 || code[5] == 0x89 || (code[5] >= 0xB0 && code[5] <= 0xB3);
    default: return false;
  }
}

}  // namespace

Instruction decode(const std::uint8_t* code) {
  if (code[0] == 0xB9 && code[1] == 0x3B && code[2] == 0 && code[3] == 0) return {Kind::nnpa};
  if (code[0] == 0xB2 && code[1] == 0xB0) return decode_stfle(code);
  if (code[0] == 0xE6) return decode_conversion(code);
  return {came_with_z17(code) ? Kind::z17 : Kind::other};
}

}  // namespace nnpa::s390x::guest
