// Tells our own buffers, the caller's and stray pointers apart, so that a bad free gets a status.
#include "buffers.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <system_error>
#include <unordered_map>

#include "nnpa/firmware/isa/tensor.hpp"

namespace nnpa::zdnn {
namespace {

/// Aligning a block skips a page at most, and the word. Some callers round that up.
constexpr std::uintptr_t kMostBytesSkipped = 2 * isa::kPageBytes;

/// The buffers that the library has handed out, and their sizes. Addresses are inverted, so that a leak
/// checker still sees a lost buffer as lost.
std::unordered_map<std::uintptr_t, std::uint64_t>& live_buffers() {
  static auto* const buffers = new std::unordered_map<std::uintptr_t, std::uint64_t>;
  return *buffers;
}

std::uintptr_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

/// Null if the memory is not readable, as below a freed buffer it may not be. The kernel makes the copy,
/// since it can fail without a signal. The call is a raw one because a sanitizer would check write().
void* read_pointer(const std::byte* address) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  void* pointer = nullptr;
  constexpr ssize_t kBytes = sizeof pointer;
  const bool is_read = syscall(SYS_write, ends[1], address, kBytes) == kBytes &&
                       read(ends[0], static_cast<void*>(&pointer), kBytes) == kBytes;
  for (const int end : ends) close(end);
  return is_read ? pointer : nullptr;
}

std::optional<std::uint64_t> free_callers_buffer(std::byte* buffer) {
  if (address_of(buffer) % isa::kPageBytes != 0) return std::nullopt;
  std::byte* const word = buffer - sizeof(void*);
  void* const block = read_pointer(word);
  const std::uintptr_t skipped = address_of(buffer) - address_of(block);
  if (block == nullptr || skipped < sizeof block || skipped > kMostBytesSkipped ||
      skipped % sizeof block != 0)
    return std::nullopt;
  const std::uint64_t bytes = malloc_usable_size(block) - skipped;
  // Without the word, a second free is recognised. A plain store before free() would be optimised away.
  explicit_bzero(word, sizeof block);
  std::free(block);
  return bytes;
}

}  // namespace

std::byte* allocate_buffer(std::uint64_t bytes) {
  std::unique_ptr<void, void (*)(void*)> buffer(std::aligned_alloc(isa::kPageBytes, bytes), std::free);
  if (buffer == nullptr) throw std::bad_alloc();
  live_buffers()[~address_of(buffer.get())] = bytes;
  return static_cast<std::byte*>(buffer.release());
}

std::optional<std::uint64_t> free_buffer(std::byte* buffer) {
  const auto live = live_buffers().extract(~address_of(buffer));
  if (!live) return free_callers_buffer(buffer);
  std::free(buffer);
  return live.mapped();
}

}  // namespace nnpa::zdnn
