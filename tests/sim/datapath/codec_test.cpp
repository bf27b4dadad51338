// The vector codec against the scalar definitions, on every cell and on both sides of every rounding
// boundary.
#include "nnpa/sim/datapath/codec.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "sim/kernels/support.hpp"

namespace nnpa::datapath {
namespace {

Sticks stick_at(std::vector<std::uint16_t>& cells, std::size_t first) {
  return {reinterpret_cast<std::byte*>(&cells[first]), 0, 1, kCells};
}

TEST(Codec, DecodesEveryCell) {
  std::vector<std::uint16_t> cells(1 << 16);
  for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = static_cast<std::uint16_t>(i);
  for (const isa::CellFormat format : {isa::CellFormat::dlfloat16, isa::CellFormat::binary16}) {
    kernels::for_each_instruction_set([&](const char* name) {
      std::vector<float> values(cells.size());
      // One stick at a time, since a non-number sends all that come with it the slow way.
      for (std::size_t first = 0; first < cells.size(); first += kCells) {
        EXPECT_EQ(Codec(format).decode(stick_at(cells, first), &values[first], kCells),
                  isa::is_finite_cell(format, cells[first + kCells - 1]));
      }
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
      for (std::size_t first = 0; first < cells.size(); first += kCells) {
        const bool fits = std::all_of(&want[first], &want[first] + kCells,
                                      [&](std::uint16_t cell) { return isa::is_finite_cell(format, cell); });
        ASSERT_NE(Codec(format).encode(&values[first], 0, stick_at(cells, first), {.conversion = true}),
                  fits);
      }
      EXPECT_TRUE(cells == want) << name;
    });
  }
}

}  // namespace
}  // namespace nnpa::datapath
