// The vector codec against the scalar definitions, on every cell and on both sides of every rounding
// boundary.
#include "nnpa/sim/datapath/codec.hpp"

#include <bit>
#include <cmath>

#include "sim/kernels/support.hpp"

namespace nnpa::datapath {
namespace {

Sticks sticks_of(std::vector<std::uint16_t>& cells) {
  return {reinterpret_cast<std::byte*>(cells.data()), 128, std::ssize(cells) / kCells, kCells};
}

TEST(Codec, DecodesEveryCell) {
  std::vector<std::uint16_t> cells(1 << 16);
  for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = static_cast<std::uint16_t>(i);
  for (const isa::CellFormat format : {isa::CellFormat::dlfloat16, isa::CellFormat::binary16}) {
    kernels::for_each_instruction_set([&](const char* name) {
      std::vector<float> values(cells.size());
      Codec(format).decode(sticks_of(cells), values.data(), kCells);
      for (const std::uint16_t cell : cells) {
        const bool right = isa::is_finite_cell(format, cell)
                               ? std::bit_cast<std::uint32_t>(values[cell]) ==
                                     std::bit_cast<std::uint32_t>(isa::decode_cell(format, cell))
                               : std::isnan(values[cell]);
        ASSERT_TRUE(right) << name << ", cell " << cell;
      }
    });
  }
}

TEST(Codec, RoundsAtEveryBoundary) {
  // Every tie of either format is a multiple of 2^12 as an fp32 pattern.
  std::vector<float> values;
  for (std::uint32_t tie = 0; tie < 1U << 20; ++tie) {
    const std::uint32_t exponent = tie >> 11 & 0xFF;
    if ((exponent < 94 || exponent > 161) && tie % 2048 != 0) continue;
    for (const std::uint32_t step : {-1U, 0U, 1U}) values.push_back(std::bit_cast<float>((tie << 12) + step));
  }
  values.resize(kernels::divide_up(std::ssize(values), kCells) * kCells);
  for (const isa::CellFormat format : {isa::CellFormat::dlfloat16, isa::CellFormat::binary16}) {
    std::vector<std::uint16_t> want;
    want.reserve(values.size());
    for (const float value : values) want.push_back(isa::encode_cell(format, value));
    kernels::for_each_instruction_set([&](const char* name) {
      std::vector<std::uint16_t> cells(values.size());
      EXPECT_TRUE(Codec(format).encode(values.data(), kCells, sticks_of(cells), {.conversion = true}));
      EXPECT_TRUE(cells == want) << name;
    });
  }
}

}  // namespace
}  // namespace nnpa::datapath
