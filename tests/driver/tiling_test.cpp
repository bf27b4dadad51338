// Tiling against the architected offsets and the scalar codec, for every order of strides.
#include "nnpa/driver/tiling.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "nnpa/driver/tiled_tensor.hpp"

namespace nnpa::driver {
namespace {

using isa::CellFormat;
using isa::DataType;
using isa::Dims;
using isa::Layout;
using isa::TensorView;

constexpr int kUntouched = 0xA5;

TiledTensor marked(Dims dims, DataType type = DataType::float16, Layout layout = Layout::feature) {
  TiledTensor tensor(dims, type, layout);
  std::memset(tensor.view().data, kUntouched, tensor.view().bytes());
  return tensor;
}

template <typename T>
T& cell_at(const TensorView& tensor, std::uint64_t offset) {
  return *reinterpret_cast<T*>(tensor.data + offset);
}

bool same_bytes(const TiledTensor& a, const TiledTensor& b) {
  return std::memcmp(a.view().data, b.view().data, a.view().bytes()) == 0;
}

/// Calls visit(host index, byte offset) for each element.
template <typename Visit>
void for_each_element(const TensorView& tensor, Strides s, Visit visit) {
  for (std::int64_t n = 0; n < tensor.dims.e4; ++n) {
    for (std::int64_t h = 0; h < tensor.dims.e3; ++h) {
      for (std::int64_t w = 0; w < tensor.dims.e2; ++w) {
        for (std::int64_t c = 0; c < tensor.dims.e1; ++c) {
          visit(n * s.e4 + h * s.e3 + w * s.e2 + c * s.e1, tensor.offset(n, h, w, c));
        }
      }
    }
  }
}

/// The strides of all 24 transposes of a dense array.
std::vector<Strides> transposes(Dims dims) {
  const std::array<std::int64_t, 4> sizes{dims.e4, dims.e3, dims.e2, dims.e1};
  std::array<int, 4> order{0, 1, 2, 3};
  std::vector<Strides> all;
  do {
    std::array<std::int64_t, 4> strides{};
    std::int64_t stride = 1;
    for (const int axis : order) stride = (strides[axis] = stride) * sizes[axis];
    const Strides next{strides[0], strides[1], strides[2], strides[3]};
    all.push_back(next);
  } while (std::ranges::next_permutation(order).found);
  return all;
}

std::vector<Strides> source_strides(Dims dims) {
  std::vector<Strides> all = transposes(dims);
  all.insert(all.end(), {{}, {.e1 = 1}, {.e2 = 1}, {.e4 = 1}, {.e3 = dims.e2, .e2 = 1}});
  return all;
}

template <typename T>
std::vector<T> distinct_values(std::uint64_t count) {
  std::vector<T> values(count);
  for (std::uint64_t i = 0; i < count; ++i)
    values[i] = static_cast<T>(static_cast<int>(i * 7919 % 2039) - 1019);
  return values;
}

constexpr std::array<Dims, 5> kShapes{
    {{1, 1, 1, 1}, {2, 3, 5, 3}, {1, 7, 7, 70}, {2, 1, 35, 147}, {3, 2, 1, 9}}};

void expect_tiles(Dims dims, Strides strides, Layout layout, CellFormat format) {
  const auto values = distinct_values<float>(dims.elements());
  const TiledTensor got = marked(dims, DataType::float16, layout);
  const TiledTensor want = marked(dims, DataType::float16, layout);
  tile(values.data(), strides, got.view(), format, Overflow::to_ninf);
  for_each_element(want.view(), strides, [&](std::int64_t index, std::uint64_t offset) {
    cell_at<std::uint16_t>(want.view(), offset) = isa::encode_cell(format, values[index]);
  });
  EXPECT_TRUE(same_bytes(got, want)) << "E1 " << dims.e1 << ", strides " << strides.e2 << ", " << strides.e1;
}

TEST(Tiling, PutsAnElementAtItsArchitectedOffset) {
  constexpr Dims kDims{2, 3, 33, 130};
  constexpr Strides kDense = Strides::dense(kDims);
  constexpr std::int64_t kIndex = kDense.e3 + 5 * kDense.e2 + 70;
  std::vector<float> floats(kDims.elements());
  std::vector<std::int8_t> bytes(kDims.elements());
  floats[kIndex] = 127;
  bytes[kIndex] = 99;
  for (const auto& [layout, offset] : {std::pair{Layout::feature, 33420}, {Layout::kernel, 57996}}) {
    const TiledTensor tensor = marked(kDims, DataType::float16, layout);
    tile(floats.data(), kDense, tensor.view(), CellFormat::dlfloat16, Overflow::to_ninf);
    EXPECT_EQ(cell_at<std::uint16_t>(tensor.view(), offset), 0x4BF8);
  }
  for (const auto& [layout, offset] : {std::pair{Layout::feature, 8902}, {Layout::weights, 16653}}) {
    const TiledTensor tensor = marked(kDims, DataType::int8, layout);
    tile(bytes.data(), kDense, tensor.view());
    EXPECT_EQ(cell_at<std::int8_t>(tensor.view(), offset), 99);
  }
}

TEST(Tiling, TakesAnyStridesAndLeavesPaddingAlone) {
  for (const Dims dims : kShapes) {
    for (const Strides strides : source_strides(dims)) {
      expect_tiles(dims, strides, Layout::feature, CellFormat::dlfloat16);
      expect_tiles(dims, strides, Layout::kernel, CellFormat::binary16);
    }
  }
}

TEST(Tiling, SplitsLargeTensorsAmongThreads) {
  for (const Dims dims : {Dims{1, 1, 1, 200'001}, Dims{2, 9, 45, 200}}) {
    expect_tiles(dims, Strides::dense(dims), Layout::feature, CellFormat::dlfloat16);
  }
}

TEST(Tiling, TakesNegativeStrides) {
  const std::array<float, 3> values{1, -2, 127};
  const TiledTensor tensor = marked({1, 1, 1, 3});
  tile(&values[2], {.e1 = -1}, tensor.view(), CellFormat::dlfloat16, Overflow::to_ninf);
  EXPECT_EQ(cell_at<std::uint16_t>(tensor.view(), 0), 0x4BF8);
  EXPECT_EQ(cell_at<std::uint16_t>(tensor.view(), 4), 0x3E00);
}

TEST(Tiling, MovesInt8IntoBothLayouts) {
  for (const Dims dims : kShapes) {
    const auto values = distinct_values<std::int8_t>(dims.elements());
    for (const Layout layout : {Layout::feature, Layout::weights}) {
      for (const Strides strides : source_strides(dims)) {
        const TiledTensor got = marked(dims, DataType::int8, layout);
        const TiledTensor want = marked(dims, DataType::int8, layout);
        tile(values.data(), strides, got.view());
        for_each_element(want.view(), strides, [&](std::int64_t index, std::uint64_t offset) {
          cell_at<std::int8_t>(want.view(), offset) = values[index];
        });
        ASSERT_TRUE(same_bytes(got, want)) << "E1 " << dims.e1 << ", stride " << strides.e1;
      }
    }
  }
}

TEST(Untiling, TakesAnyStrides) {
  for (const Dims dims : kShapes) {
    const auto floats = distinct_values<float>(dims.elements());
    const auto ints = distinct_values<std::int32_t>(dims.elements());
    for (const Strides strides : transposes(dims)) {
      const TiledTensor cells = marked(dims);
      const TiledTensor sums = marked(dims, DataType::int32);
      std::memset(cells.view().data, 0xFF, cells.view().bytes());
      for_each_element(cells.view(), strides, [&](std::int64_t index, std::uint64_t offset) {
        cell_at<std::uint16_t>(cells.view(), offset) = isa::to_dlfloat16(floats[index]);
      });
      for_each_element(sums.view(), strides, [&](std::int64_t index, std::uint64_t offset) {
        cell_at<std::int32_t>(sums.view(), offset) = ints[index];
      });
      std::vector<float> got_floats(floats.size());
      std::vector<std::int32_t> got_ints(ints.size());
      EXPECT_EQ(untile(cells.view(), got_floats.data(), strides, CellFormat::dlfloat16).non_finite, 0U);
      untile(sums.view(), got_ints.data(), strides);
      ASSERT_TRUE(got_floats == floats && got_ints == ints) << "E1 " << dims.e1 << ", stride " << strides.e1;
    }
  }
}

TEST(Tiling, MatchesTheScalarCodecAtEveryBoundaryOnEveryTarget) {
  // Each positive and negative finite cell, the largest float that rounds to it, and the tie below it.
  std::vector<float> values{0x1p-149F, -0x1p-40F};
  for (std::uint32_t cell = 0; cell < 0x10000; ++cell) {
    if (isa::is_ninf(cell)) continue;
    const auto bits = std::bit_cast<std::uint32_t>(isa::from_dlfloat16(cell));
    values.insert(values.end(), {std::bit_cast<float>(bits), std::bit_cast<float>(bits + 0x1FFF)});
    if ((cell & 0x7FFF) != 0) values.push_back(std::bit_cast<float>(bits - 0x2000));
  }
  const Dims dims{1, 1, 32, static_cast<std::uint32_t>(isa::ceil_div(values.size(), 32))};
  values.resize(dims.elements());
  const TiledTensor tensor(dims);
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    std::vector<float> back(values.size());
    tile(values.data(), Strides::dense(dims), tensor.view(), CellFormat::dlfloat16, Overflow::to_ninf);
    untile(tensor.view(), back.data(), Strides::dense(dims), CellFormat::dlfloat16);
    int wrong = 0;
    for_each_element(tensor.view(), Strides::dense(dims), [&](std::int64_t index, std::uint64_t offset) {
      const std::uint16_t want = isa::to_dlfloat16(values[index]);
      wrong += cell_at<std::uint16_t>(tensor.view(), offset) != want ||
               std::bit_cast<std::uint32_t>(back[index]) !=
                   std::bit_cast<std::uint32_t>(isa::from_dlfloat16(want));
    });
    EXPECT_EQ(wrong, 0) << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Tiling, SaturatesFiniteValuesOnlyAndCountsThem) {
  constexpr Dims kDims{1, 1, 1, 40};
  std::vector<float> values(kDims.e1, 1);
  values[0] = -std::numeric_limits<float>::max();
  values[17] = 8577351680.0F;
  values[38] = -std::numeric_limits<float>::infinity();
  values[39] = std::bit_cast<float>(0x7FFFFFFFU);
  const TiledTensor tensor(kDims);
  const auto cell = [&](int lane) { return cell_at<std::uint16_t>(tensor.view(), 2 * lane); };

  const auto plain = tile(values.data(), {.e1 = 1}, tensor.view(), CellFormat::dlfloat16, Overflow::to_ninf);
  EXPECT_EQ(std::pair(plain.saturated, plain.non_finite), std::pair(0UL, 4UL));
  const auto limited =
      tile(values.data(), {.e1 = 1}, tensor.view(), CellFormat::dlfloat16, Overflow::saturate);
  EXPECT_EQ(std::pair(limited.saturated, limited.non_finite), std::pair(2UL, 2UL));
  EXPECT_EQ((std::array<int, 4>{cell(0), cell(17), cell(38), cell(39)}),
            (std::array{0xFFFE, 0x7FFE, 0xFFFF, 0x7FFF}));

  EXPECT_EQ(untile(tensor.view(), values.data(), {.e1 = 1}, CellFormat::dlfloat16).non_finite, 2U);
  EXPECT_TRUE(std::isnan(values[38]));
  EXPECT_EQ(values[17], isa::kDlfloat16Max);
}

TEST(Pad, FillsTheBorderAndDropsWhatFallsOutside) {
  constexpr Dims kDims{2, 4, 33, 70};
  constexpr std::uint16_t kFill = 0xC000;
  const auto values = distinct_values<float>(kDims.elements());
  const TiledTensor source(kDims);
  tile(values.data(), Strides::dense(kDims), source.view(), CellFormat::dlfloat16, Overflow::to_ninf);
  for (const Dims dims : {Dims{2, 7, 38, 70}, Dims{2, 3, 20, 70}, Dims{2, 3, 1, 70}}) {
    const TiledTensor got = marked(dims);
    const TiledTensor want = marked(dims);
    pad(source.view(), got.view(), 1, 2, kFill);
    const Strides dense = Strides::dense(dims);
    for_each_element(want.view(), dense, [&](std::int64_t index, std::uint64_t offset) {
      const std::int64_t h = index / dense.e3 % dims.e3 - 1;
      const std::int64_t w = index / dense.e2 % dims.e2 - 2;
      const bool inside = h >= 0 && h < kDims.e3 && w >= 0 && w < kDims.e2;
      cell_at<std::uint16_t>(want.view(), offset) =
          inside ? cell_at<std::uint16_t>(source.view(),
                                          source.view().offset(index / dense.e4, h, w, index % dims.e1))
                 : kFill;
    });
    EXPECT_TRUE(same_bytes(got, want)) << dims.e2;
  }
}

TEST(TiledTensor, IsPageAlignedAndRefusesASizeThatWraps) {
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(TiledTensor({1, 1, 1, 1}).view().data) % isa::kPageBytes, 0U);
  EXPECT_THROW(TiledTensor({1U << 31, 1U << 31, 32, 64}), std::bad_alloc);
}

}  // namespace
}  // namespace nnpa::driver
