#include "nnpa/runtime/graph/memory_limit.hpp"

#include <unistd.h>

#include "nnpa/runtime/graph/error.hpp"

namespace nnpa {
namespace {

std::uint64_t& memory_bound() {
  thread_local std::uint64_t bytes =
      static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return bytes;
}

}  // namespace

MemoryLimit::MemoryLimit(std::uint64_t bytes) : outer_(memory_bound()) {
  if (bytes != 0) memory_bound() = bytes;
}

MemoryLimit::~MemoryLimit() { memory_bound() = outer_; }

void MemoryLimit::check(std::uint64_t bytes, std::string_view what) {
  require(bytes <= memory_bound(), what, " needs ", bytes, " bytes, over the memory limit of ",
          memory_bound(), " (--max-memory)");
}

}  // namespace nnpa
