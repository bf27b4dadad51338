// The bytes in these tests are what the GNU assembler makes of the instructions beside them.
#include <gmock/gmock.h>

#include <vector>

#include "guest/trampoline.hpp"

namespace nnpa::s390x::guest {
namespace {

Instruction decode_bytes(std::vector<std::uint8_t> code) {
  EXPECT_EQ(length_of(code.data()), code.size());
  const Instruction instruction = decode(code.data());
  EXPECT_TRUE(instruction.kind == Kind::other || may_matter(code.data()));
  return instruction;
}

TEST(Decoder, ReadsTheFifthBitOfEachVectorRegister) {
  // vcrnf %v21,%v1,%v30,0,2
  const Instruction instruction = decode_bytes({0xE6, 0x51, 0xE0, 0x02, 0x0A, 0x75});
  EXPECT_EQ(instruction.kind, Kind::conversion);
  EXPECT_EQ(instruction.conversion, Conversion::vcrnf);
  EXPECT_THAT((std::array{instruction.v1, instruction.v2, instruction.v3}), testing::ElementsAre(21, 1, 30));
}

TEST(Decoder, ReadsTheOperandOfStfle) {
  // stfle 168(%r15)
  const Instruction instruction = decode_bytes({0xB2, 0xB0, 0xF0, 0xA8});
  EXPECT_EQ(instruction.kind, Kind::stfle);
  EXPECT_EQ(instruction.base, 15);
  EXPECT_EQ(instruction.displacement, 168);
}

TEST(Decoder, LeavesNearMissesAlone) {
  EXPECT_EQ(decode_bytes({0xB9, 0x3B, 0x00, 0x00}).kind, Kind::nnpa);
  EXPECT_EQ(decode_bytes({0xB9, 0x3B, 0x00, 0x01}).kind, Kind::other);
  EXPECT_EQ(decode_bytes({0xB2, 0xB0, 0x00, 0x18}).kind, Kind::other);              // stfle 24
  EXPECT_EQ(decode_bytes({0xB2, 0xB0, 0x10, 0x03}).kind, Kind::other);              // stfle 3(%r1)
  EXPECT_EQ(decode_bytes({0xE6, 0x12, 0x30, 0x01, 0x00, 0x75}).kind, Kind::other);  // vcrnf %v1,%v2,%v3,0,1
  EXPECT_EQ(decode_bytes({0xE7, 0x12, 0x00, 0x00, 0x00, 0x56}).kind, Kind::other);  // vlr %v1,%v2
}

TEST(Trampoline, FitsItsRoomAndEndsWithAJumpBack) {
  for (const Kind kind : {Kind::nnpa, Kind::stfle, Kind::conversion}) {
    std::vector<std::uint8_t> code(2 * kMaxTrampolineBytes);
    write_trampoline(code.data(), {kind}, nullptr, code.data());
    std::size_t last = 0;
    while (last < kMaxTrampolineBytes && (code[last] << 8 | code[last + 1]) != kJumpOpcode)
      last += length_of(&code[last]);
    ASSERT_LE(last + 6, kMaxTrampolineBytes);
    EXPECT_THAT(std::vector(&code[last + 2], &code[last + 6]),
                testing::ElementsAre(0xFF, 0xFF, 0xFF, 0x100 - last / 2));
  }
}

TEST(Trampoline, AShortJumpLeavesTheNextInstructionIntact) {
  std::vector<std::uint8_t> code(0x60000, 0x07);
  write_jump(code.data(), 4, &code[2 * std::size_t{0x20707}]);
  EXPECT_THAT(std::vector(code.begin(), code.begin() + 6),
              testing::ElementsAre(0xC0, 0xF4, 0, 2, 0x07, 0x07));
}

}  // namespace
}  // namespace nnpa::s390x::guest
