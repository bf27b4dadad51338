// The cache of ranges against one that keeps each byte apart, and the sharing of DRAM against arithmetic.
#include "nnpa/sim/memory/cache.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "nnpa/sim/memory/dram.hpp"

namespace nnpa::sim {
namespace {

class ByteCache {
 public:
  explicit ByteCache(std::size_t capacity) : capacity_(capacity) {}

  Traffic access(const Access& access) {
    Traffic traffic;
    for (std::uint64_t i = 0; i < access.bytes; ++i) {
      Line line{access.address + i, access.is_write};
      if (const auto held = std::ranges::find(lines_, line.address, &Line::address); held != lines_.end()) {
        line.is_dirty |= held->is_dirty;
        lines_.erase(held);
      } else if (!access.is_write) {
        ++traffic.fetched;
      }
      lines_.push_back(line);
      if (lines_.size() <= capacity_) continue;
      if (lines_.front().is_dirty) ++traffic.written_back;
      lines_.erase(lines_.begin());
    }
    return traffic;
  }

  std::uint64_t discard(const Access& range) {
    return std::erase_if(lines_, [&](const Line& line) {
      return line.address.space == range.address.space &&
             line.address.offset - range.address.offset < range.bytes;
    });
  }

 private:
  struct Line {
    Address address;
    bool is_dirty = false;
  };

  std::size_t capacity_;
  /// The oldest comes first.
  std::vector<Line> lines_;
};

TEST(Cache, AgreesWithOneThatKeepsEachByteApart) {
  for (const std::uint64_t capacity : {0, 1, 7, 40, 100, 400}) {
    std::mt19937_64 random(capacity);
    Cache cache(capacity);
    ByteCache bytes(capacity);
    for (int round = 0; round < 3000; ++round) {
      const Access access{
          {random() % 2, random() % 90}, random() % (round % 3 == 0 ? 90 : 12), random() % 3 == 0};
      if (round % 20 == 0) {
        const std::uint64_t absent = cache.absent(access);
        ASSERT_EQ(absent, access.bytes - bytes.discard(access));
        cache.discard(access.address, access.bytes);
        continue;
      }
      const Traffic got = cache.access(access);
      const Traffic want = bytes.access(access);
      ASSERT_EQ(got.fetched, want.fetched) << capacity << " bytes, round " << round;
      ASSERT_EQ(got.written_back, want.written_back) << capacity << " bytes, round " << round;
    }
  }
}

TEST(Cache, ARangeOneByteTooLargeMissesThroughoutInFewSteps) {
  constexpr std::uint64_t kTerabyte = std::uint64_t{1} << 40;
  Cache cache(kTerabyte);
  cache.access(reading({}, kTerabyte + 1));
  EXPECT_EQ(cache.access(reading({}, kTerabyte + 1)).fetched, kTerabyte + 1);
}

TEST(Cache, PaddingTakesRoomAndNeverMoves) {
  Cache cache(isa::kPageBytes);
  const isa::TensorView row{.dims = {1, 1, 1, 64}};
  cache.access(writing(row));
  EXPECT_EQ(cache.room(), 0);
  EXPECT_EQ(cache.access(reading({1, 0}, isa::kPageBytes)).written_back, isa::kStickBytes);
  EXPECT_EQ(cache.access(reading(row)).fetched, isa::kStickBytes);
}

TEST(Dram, ATransferGetsWhatEarlierOnesHaveLeft) {
  // The whole bandwidth is a byte a picosecond.
  Dram dram(1000);
  EXPECT_EQ(dram.carry(0, 1000, 750), 1000);
  // It wants a half and gets a quarter, so it is half done at 1000.
  EXPECT_EQ(dram.carry(0, 1000, 500), 1500);
  // It gets nothing until 1000, and then the free half.
  EXPECT_EQ(dram.carry(400, 100, 100), 600 + 200);
  EXPECT_EQ(dram.carry(1200, 100, 50), 100);
  EXPECT_EQ(dram.carry(1500, 100, 100), 100);
}

}  // namespace
}  // namespace nnpa::sim
