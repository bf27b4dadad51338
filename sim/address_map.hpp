// Where the buffers of this process lie in simulated memory.
#pragma once

#include <cstdint>
#include <map>

#include "nnpa/sim/host/access.hpp"

namespace nnpa::sim {

class AddressMap {
 public:
  void map(const std::byte* buffer, std::uint64_t bytes, Address address) {
    if (bytes != 0) buffers_[Address::of(buffer).offset] = {bytes, address};
  }
  void unmap(const std::byte* buffer) { buffers_.erase(Address::of(buffer).offset); }

  /// An address in no mapped buffer stands for itself.
  Address translate(Address address) const {
    if (address.space != Address::kProcess) return address;
    const auto above = buffers_.upper_bound(address.offset);
    if (above == buffers_.begin()) return address;
    const auto& [start, buffer] = *std::prev(above);
    return address.offset - start < buffer.bytes ? buffer.address + (address.offset - start) : address;
  }

 private:
  struct Buffer {
    std::uint64_t bytes = 0;
    Address address;
  };

  std::map<std::uint64_t, Buffer> buffers_;
};

}  // namespace nnpa::sim
