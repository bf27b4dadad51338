#include "nnpa/runtime/graph/tensor_memory.hpp"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <cstring>
#include <new>

namespace nnpa {
namespace {

constexpr std::size_t kPageBytes = 4096, kLeastKept = 1 << 20, kMostKept = 1 << 27;

/// A kept block starts with its size. There is no lock, which a fork could leave held.
std::array<std::atomic<std::byte*>, 4> kept_blocks;
std::atomic<std::size_t> next_slot;

std::align_val_t alignment_for(std::size_t bytes) {
  return std::align_val_t{bytes < kLeastKept ? 64 : kPageBytes};
}

void free_block(std::byte* block, std::size_t bytes) { operator delete(block, alignment_for(bytes)); }

void keep(std::byte* block, std::size_t slot) { free_block(kept_blocks[slot].exchange(block), kLeastKept); }

std::byte* take_kept(std::size_t bytes) {
  for (std::size_t slot = 0; slot < kept_blocks.size(); ++slot) {
    std::byte* const block = kept_blocks[slot].exchange(nullptr);
    if (block == nullptr) continue;
    if (std::memcmp(block, &bytes, sizeof bytes) == 0) return block;
    keep(block, slot);
  }
  return nullptr;
}

}  // namespace

void ReleaseTensorMemory::operator()(std::byte* block) const {
  if (bytes < kLeastKept || bytes > kMostKept) return free_block(block, bytes);
  std::memcpy(block, &bytes, sizeof bytes);
  for (auto& slot : kept_blocks) {
    if (std::byte* empty = nullptr; slot.compare_exchange_strong(empty, block)) return;
  }
  keep(block, next_slot++ % kept_blocks.size());
}

TensorMemory allocate_tensor_memory(std::size_t bytes) {
  std::byte* block = bytes < kLeastKept ? nullptr : take_kept(bytes);
  if (block == nullptr) {
    block = static_cast<std::byte*>(operator new(bytes, alignment_for(bytes)));
#ifdef MADV_HUGEPAGE
    if (bytes >= kLeastKept) madvise(block, bytes, MADV_HUGEPAGE);
#endif
  }
  return {block, {bytes}};
}

}  // namespace nnpa
