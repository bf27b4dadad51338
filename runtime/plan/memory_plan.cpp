#include "nnpa/runtime/plan/memory_plan.hpp"

#include <algorithm>
#include <map>

#include "nnpa/firmware/isa/tensor.hpp"

namespace nnpa::plan {

namespace {

/// No buffer is aligned to less, so a smaller gap could never be used.
constexpr std::uint64_t kGrain = 64;

class FreeSpace {
 public:
  // The lowest gap that fits is the likeliest to be in the cache still.
  std::uint64_t take(std::uint64_t bytes, std::uint64_t alignment) {
    const auto gap = std::ranges::find_if(gaps_, [&](const auto& range) {
      return isa::round_up(range.first, alignment) + bytes <= range.second;
    });
    const auto [begin, end] = *gap;
    const std::uint64_t offset = isa::round_up(begin, alignment);
    gaps_.erase(gap);
    if (begin < offset) gaps_[begin] = offset;
    if (offset + bytes < end) gaps_[offset + bytes] = end;
    return offset;
  }

  void give_back(std::uint64_t begin, std::uint64_t end) {
    if (const auto after = gaps_.extract(end)) end = after.mapped();
    const auto next = gaps_.lower_bound(begin);
    if (next != gaps_.begin() && std::prev(next)->second == begin) begin = std::prev(next)->first;
    gaps_[begin] = end;
  }

 private:
  /// From the start of each to its end.
  std::map<std::uint64_t, std::uint64_t> gaps_{{0, UINT64_MAX}};
};

}  // namespace

std::uint64_t assign_offsets(std::span<Buffer> buffers) {
  std::uint64_t size = 0;
  FreeSpace space;
  std::multimap<std::size_t, const Buffer*> live_until;
  for (Buffer& buffer : buffers) {
    while (!live_until.empty() && live_until.begin()->first < buffer.first_step) {
      const Buffer& dead = *live_until.extract(live_until.begin()).mapped();
      space.give_back(dead.offset, dead.offset + isa::round_up(dead.bytes, kGrain));
    }
    buffer.offset = 0;
    if (buffer.bytes == 0) continue;
    buffer.offset = space.take(isa::round_up(buffer.bytes, kGrain), buffer.alignment);
    live_until.emplace(buffer.last_step, &buffer);
    size = std::max(size, buffer.offset + buffer.bytes);
  }
  return size;
}

}  // namespace nnpa::plan
