// The bound on what one allocation may ask for.
#pragma once

#include <cstdint>
#include <string_view>

namespace nnpa {

/// While it lives, this thread refuses larger allocations. The default is the machine's memory.
class MemoryLimit {
 public:
  /// Zero keeps the bound that is in force.
  explicit MemoryLimit(std::uint64_t bytes);
  ~MemoryLimit();
  MemoryLimit(const MemoryLimit&) = delete;
  MemoryLimit& operator=(const MemoryLimit&) = delete;

  /// Fails, naming `what`, if it needs more than the bound.
  static void check(std::uint64_t bytes, std::string_view what);

 private:
  std::uint64_t outer_;
};

}  // namespace nnpa
