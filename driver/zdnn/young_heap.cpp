// Highway's and SystemC's initialisers free memory before main. This takes it out of circulation, so that
// the program starts with a heap as fresh as it would have with IBM's library. worker.hpp says why.
#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#include <unistd.h>

namespace nnpa::zdnn {
namespace {

/// A chain of the blocks taken, so that they stay reachable.
void* volatile retired_blocks = nullptr;

__attribute__((constructor)) void retire_freed_blocks() {
  constexpr std::size_t kLargestYoungHeap = std::size_t{512} << 10;
  // glibc keeps freed blocks of these sizes apart. It cuts up larger ones to serve the smallest.
  constexpr std::size_t kSmallest = 24, kLargest = 1032, kStep = 16;
  constexpr int kMostBlocks = 1024;

  const struct mallinfo2 heap = mallinfo2();
  if (heap.arena == 0 || heap.arena > kLargestYoungHeap) return;
  const char* const unused = static_cast<const char*>(sbrk(0)) - heap.keepcost;
  int taken = 0;
  for (std::size_t size = kLargest; size >= kSmallest; size -= kStep) {
    for (bool fresh = false; !fresh && taken < kMostBlocks; ++taken) {
      void* const block = std::malloc(size);
      if (block == nullptr) return;
      *static_cast<void**>(block) = retired_blocks;
      retired_blocks = block;
      fresh = block >= unused;
    }
  }
}

}  // namespace
}  // namespace nnpa::zdnn
#endif
