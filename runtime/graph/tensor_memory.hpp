// The memory behind tensors. Faulting in fresh pages takes ten times as long as most operators do to fill
// them, so the last few large blocks are kept for the next run.
#pragma once

#include <cstddef>
#include <memory>

namespace nnpa {

struct ReleaseTensorMemory {
  std::size_t bytes = 0;

  void operator()(std::byte* block) const;
};

using TensorMemory = std::unique_ptr<std::byte, ReleaseTensorMemory>;

/// Uninitialised, and aligned to a cache line. Throws std::bad_alloc.
TensorMemory allocate_tensor_memory(std::size_t bytes);

}  // namespace nnpa
