// The planner's algorithms, against brute force on seeded cases.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

#include "nnpa/runtime/lowering/tiling.hpp"
#include "nnpa/runtime/plan/memory_plan.hpp"
#include "nnpa/runtime/plan/placement/min_cut.hpp"

namespace nnpa::plan {
namespace {

using namespace lowering;

TEST(TwoWaySplit, FindsTheCheapestOfAllAssignments) {
  struct Crossing {
    std::vector<int> on_device, on_host;
    std::int64_t cost;
  };
  constexpr int kItems = 7;
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    TwoWaySplit split;
    std::map<int, std::pair<std::int64_t, std::int64_t>> costs;
    for (int i = 0; i < kItems; ++i) {
      const std::pair<std::int64_t, std::int64_t> cost(random() % 20, random() % 20);
      costs[split.add_item(cost.first, cost.second)] = cost;
    }
    std::vector<Crossing> crossings;
    for (int i = 0; i < 9; ++i) {
      const auto any = [&] { return static_cast<int>(random() % (kItems + 2)); };
      crossings.push_back({{any(), any()}, {any(), any()}, static_cast<std::int64_t>(random() % 15)});
      split.add_crossing(crossings.back().on_device, crossings.back().on_host, crossings.back().cost);
    }
    const auto total = [&](const auto& on_device) {
      std::int64_t sum = 0;
      for (const auto& [item, cost] : costs) sum += on_device(item) ? cost.second : cost.first;
      for (const Crossing& c : crossings)
        sum += std::ranges::any_of(c.on_device, on_device) && !std::ranges::all_of(c.on_host, on_device)
                   ? c.cost
                   : 0;
      return sum;
    };
    std::int64_t best = INT64_MAX;
    for (int mask = 0; mask < 1 << kItems; ++mask)
      best = std::min(best, total([&](int item) { return (((mask << 2 | 1) >> item) & 1) != 0; }));
    const std::vector<bool> found = split.solve();
    ASSERT_EQ(total([&](int item) -> bool { return found[item]; }), best) << "round " << round;
  }
}

TEST(MemoryPlan, LiveBuffersAreAlignedAndNeverOverlap) {
  std::mt19937 random(2);
  std::vector<Buffer> buffers(300);
  for (std::size_t i = 0; i < buffers.size(); ++i)
    buffers[i] = {random() % 9000, random() % 2 != 0 ? 64U : 4096U, i / 2, i / 2 + random() % 12};
  const std::uint64_t size = assign_offsets(buffers);
  for (const Buffer& a : buffers) {
    EXPECT_EQ(a.offset % a.alignment, 0U);
    EXPECT_LE(a.offset + a.bytes, size);
    for (const Buffer& b : buffers) {
      const bool together = &a != &b && a.first_step <= b.last_step && b.first_step <= a.last_step;
      ASSERT_FALSE(together && a.offset < b.offset + b.bytes && b.offset < a.offset + a.bytes);
    }
  }
}

TEST(MemoryPlan, AChainNeedsTwoBuffers) {
  std::vector<Buffer> chain(50);
  for (std::size_t step = 0; step < chain.size(); ++step) chain[step] = {1024, 64, step, step + 1};
  EXPECT_EQ(assign_offsets(chain), 2048U);
}

// For each byte offset in the tiled buffer, the host element that lies there.
std::map<std::uint64_t, std::int64_t> cells_of(const Tiling& tiling) {
  std::vector<std::int64_t> stack{0};
  for (const Run& run : tiling.stack) {
    std::vector<std::int64_t> finer;
    for (const std::int64_t base : stack) {
      for (std::int64_t i = 0; i < run.extent; ++i) finer.push_back(base + i * run.stride);
    }
    stack = finer;
  }
  std::map<std::uint64_t, std::int64_t> cells;
  const isa::TensorView view = tiling.view();
  for (std::uint64_t n = 0; n < view.dims.elements(); ++n) {
    const std::int64_t e1 = n % view.dims.e1;
    const std::int64_t e2 = n / view.dims.e1 % view.dims.e2;
    const std::int64_t e3 = n / view.dims.e1 / view.dims.e2 % view.dims.e3;
    const std::int64_t e4 = n / view.dims.e1 / view.dims.e2 / view.dims.e3;
    cells[view.offset(e4, e3, e2, e1)] =
        stack[e4] + e3 * tiling.e3.stride + e2 * tiling.e2.stride + e1 * tiling.e1.stride;
  }
  return cells;
}

TEST(Tiling, ATransposeLeavesEachElementInItsCell) {
  const Shape shape{2, 3, 2, 64};
  int relabelled = 0;
  for (const Tiling& tiling :
       {tile_matrices({2, 3, 128}), tile_image(shape), tile_matrices({12, 64}), tile_matrices({8, 96})}) {
    std::vector<int> permutation{0, 1, 2, 3};
    do {
      Shape strides(4);
      std::int64_t stride = 1;
      for (int axis = 3; axis >= 0; --axis)
        stride *= (strides[permutation[axis]] = stride, shape[permutation[axis]]);
      const std::optional<Tiling> transposed = restride(tiling, shape, strides);
      if (!transposed) continue;
      ++relabelled;
      auto expected = cells_of(tiling);
      for (auto& [cell, at] : expected)
        at = at / 384 * strides[0] + at / 128 % 3 * strides[1] + at / 64 % 2 * strides[2] +
             at % 64 * strides[3];
      ASSERT_EQ(cells_of(*transposed), expected);
    } while (std::ranges::next_permutation(permutation).found);
  }
  EXPECT_GE(relabelled, 48) << "the first two tilings survive every transpose";
}

TEST(Tiling, CutRowsCoversEveryRowAndRepeatsFew) {
  std::mt19937 random(3);
  for (int round = 0; round < 2000; ++round) {
    const std::int64_t most = std::int64_t{32} << random() % 16;
    const auto rows = static_cast<std::int64_t>(most + 1 + random() % (most << random() % 10));
    const Tiling cut = cut_rows(tile_matrices({rows, 1}), {most});
    SCOPED_TRACE(testing::Message() << rows << " rows, at most " << most);
    ASSERT_EQ(cut.stack.size(), 1U);
    const lowering::Run entries = cut.stack[0];
    ASSERT_LE(cut.e2.extent, most);
    ASSERT_LE(entries.stride, cut.e2.extent) << "rows are left out between entries";
    ASSERT_EQ((entries.extent - 1) * entries.stride + cut.e2.extent, rows);
    ASSERT_LE(entries.extent * cut.e2.extent, rows + rows / 64);
    if (most >= 32768) {
      ASSERT_GE(cut.e2.extent, most / 2);
    }
  }
}

TEST(Tiling, SameCellsAgreesWithTheOffsets) {
  const Shape shape{2, 3, 2, 64};
  const std::vector<Tiling> tilings{tile_matrices({2, 3, 128}), tile_axes(shape, kNoAxis, 1, 3),
                                    tile_axes(shape, 2, 1, 3),  tile_axes(shape, 0, 1, 3),
                                    tile_matrices(shape),       tile_image(shape),
                                    tile_matrices({6, 128}),    tile_axes({2, 2, 2, 96}, 1, 2, 3),
                                    tile_matrices({4, 2, 96})};
  for (const Tiling& a : tilings) {
    for (const Tiling& b : tilings) EXPECT_EQ(same_cells(a, b), cells_of(a) == cells_of(b));
  }
  EXPECT_TRUE(same_cells(tilings[0], tilings[1])) << "attention heads of 64 are the sticks of a row";
}

}  // namespace
}  // namespace nnpa::plan
