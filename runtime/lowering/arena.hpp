// Working memory that is used again and again.
#pragma once

#include <optional>

#include "nnpa/runtime/backend/allocation.hpp"
#include "nnpa/runtime/graph/memory_limit.hpp"

namespace nnpa::lowering {

/// It allocates only when more is asked of it than ever before, and its contents are lost when it does.
class Arena {
 public:
  std::byte* reserve(backend::Backend& backend, std::uint64_t bytes, backend::Backing backing) {
    if (memory_ && memory_->bytes() >= bytes) return memory_->data();
    const bool needs_memory = backing == backend::Backing::memory;
    if (needs_memory) MemoryLimit::check(bytes, "a plan's working memory");
    std::optional<backend::Allocation>& allocation = needs_memory ? memory_ : addresses_;
    if (!space_) space_ = backend.new_space();
    if (!allocation || allocation->bytes() < bytes) allocation.emplace(backend, bytes, backing, *space_);
    return allocation->data();
  }

 private:
  // Timing mode needs both: memory for the few small steps that it computes, and addresses for the rest.
  std::optional<backend::Allocation> memory_, addresses_;
  std::optional<std::uint64_t> space_;
};

}  // namespace nnpa::lowering
