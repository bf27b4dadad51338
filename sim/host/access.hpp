// The ranges of memory that a piece of work reads and writes.
#pragma once

#include <bit>
#include <cstdint>

#include "nnpa/firmware/isa/tensor.hpp"

namespace nnpa::sim {

/// A place in simulated memory. Spaces do not overlap, so data that has no pointer, such as weights that are
/// still in their file, can have a space to itself.
struct Address {
  /// In this space the offset is a pointer of this process.
  static constexpr std::uint64_t kProcess = 0;

  std::uint64_t space = kProcess, offset = 0;

  static Address of(const void* pointer) { return {kProcess, std::bit_cast<std::uintptr_t>(pointer)}; }
  Address operator+(std::uint64_t bytes) const { return {space, offset + bytes}; }
  bool operator==(const Address&) const = default;
};

struct Access {
  Address address;
  std::uint64_t bytes = 0;
  bool is_write = false;
  /// The share of the range that holds data. The rest is padding, which never moves.
  double density = 1;

  bool operator==(const Access&) const = default;
};

inline Access reading(Address address, std::uint64_t bytes) { return {address, bytes, false}; }
inline Access writing(Address address, std::uint64_t bytes) { return {address, bytes, true}; }

inline Access reading(const isa::TensorView& tensor) {
  Access access = reading(Address::of(tensor.data), tensor.bytes());
  if (tensor.layout != isa::Layout::generic && access.bytes != 0) {
    const std::uint64_t sticks = isa::ceil_div(tensor.dims.e2, tensor.layout == isa::Layout::weights ? 2 : 1);
    access.density = static_cast<double>(sticks) / static_cast<double>(tensor.padded_sticks());
  }
  return access;
}

inline Access writing(const isa::TensorView& tensor) {
  Access access = reading(tensor);
  access.is_write = true;
  return access;
}

}  // namespace nnpa::sim
