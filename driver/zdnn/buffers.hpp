// The memory behind ztensors. These are called under the library's lock.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace nnpa::zdnn {

/// Starts on a page. Throws std::bad_alloc.
std::byte* allocate_buffer(std::uint64_t bytes);

/// Frees a buffer from allocate_buffer, or one that the caller aligned as zDNN does: inside a block from
/// malloc, with the block's address in the word just below. Returns how many bytes lay from the buffer to
/// the end of its block, or nothing if it is of neither kind or was freed before.
std::optional<std::uint64_t> free_buffer(std::byte* buffer);

}  // namespace nnpa::zdnn
