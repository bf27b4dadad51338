#include "nnpa/runtime/backend/allocation.hpp"

#include <algorithm>
#include <bit>
#include <new>

namespace nnpa::backend {

Allocation::Allocation(Backend& backend, std::uint64_t bytes, Backing backing, std::uint64_t space)
    : data_(nullptr, Unmap{&backend}) {
  // Even an empty buffer takes a page, so that its address is its own.
  const std::uint64_t pages = (std::max<std::uint64_t>(bytes, 1) - 1) / isa::kPageBytes + 1;
  std::uintptr_t& next = backend.next_unbacked_address_;
  if (pages > (backing == Backing::memory ? UINT32_MAX : (UINTPTR_MAX - next) / isa::kPageBytes))
    throw std::bad_alloc();
  bytes_ = pages * isa::kPageBytes;
  if (backing == Backing::memory) {
    data_.reset(pages_.emplace(isa::Dims{static_cast<std::uint32_t>(pages), 1, 1, 1}).view().data);
  } else {
    data_.reset(std::bit_cast<std::byte*>(next));
    next += bytes_;
  }
  backend.map_memory(data(), bytes_, space);
}

}  // namespace nnpa::backend
