// A device tensor that owns its page-aligned buffer.
#include "nnpa/driver/tiled_tensor.hpp"

#include <sys/mman.h>

#include <new>

namespace nnpa::driver {
namespace {
constexpr std::align_val_t kPageAlignment{isa::kPageBytes};
}

TiledTensor::TiledTensor(isa::Dims dims, isa::DataType type, isa::Layout layout)
    : view_{.layout = layout, .type = type, .dims = dims} {
  // Four 32-bit dimensions can wrap the size, and a cell takes at most a page.
  constexpr double kMostElements = 0x1p51;
  if (1.0 * dims.e4 * dims.e3 * dims.e2 * dims.e1 > kMostElements) throw std::bad_alloc();
  buffer_.reset(static_cast<std::byte*>(::operator new(view_.bytes(), kPageAlignment)));
  view_.data = buffer_.get();
#ifdef MADV_HUGEPAGE
  // Short rows leave most of each page empty, so a tensor can outrun the TLB long before it fills the cache.
  constexpr std::uint64_t kWorthHugePages = 1 << 20;
  if (view_.bytes() >= kWorthHugePages) madvise(view_.data, view_.bytes(), MADV_HUGEPAGE);
#endif
}

void TiledTensor::Free::operator()(std::byte* buffer) const { ::operator delete(buffer, kPageAlignment); }

}  // namespace nnpa::driver
