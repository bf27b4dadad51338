// Gives buffers places in one arena, reusing those of buffers that are dead.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace nnpa::plan {

struct Buffer {
  std::uint64_t bytes = 0, alignment = 1;
  /// It is live from the first step to the last, both included.
  std::size_t first_step = 0, last_step = 0;
  std::uint64_t offset = 0;
};

/// Sets the offsets of buffers that are in order of their first steps, and returns the arena's size.
std::uint64_t assign_offsets(std::span<Buffer> buffers);

}  // namespace nnpa::plan
