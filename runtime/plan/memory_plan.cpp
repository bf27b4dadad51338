#include "nnpa/runtime/plan/memory_plan.hpp"

#include <algorithm>
#include <vector>

#include "nnpa/firmware/isa/tensor.hpp"

namespace nnpa::plan {

std::uint64_t assign_offsets(std::span<Buffer> buffers) {
  std::uint64_t size = 0;
  // By offset. The lowest gap that fits is the likeliest to be in the cache still.
  std::vector<const Buffer*> live;
  for (Buffer& buffer : buffers) {
    std::erase_if(live, [&](const Buffer* other) { return other->last_step < buffer.first_step; });
    buffer.offset = 0;
    auto next = live.begin();
    for (; next != live.end() && buffer.offset + buffer.bytes > (*next)->offset; ++next) {
      buffer.offset = isa::round_up((*next)->offset + (*next)->bytes, buffer.alignment);
    }
    live.insert(next, &buffer);
    size = std::max(size, buffer.offset + buffer.bytes);
  }
  return size;
}

}  // namespace nnpa::plan
