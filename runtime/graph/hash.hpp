// 64-bit fingerprints, for sharing constants among plans.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace nnpa {

class Hash {
 public:
  Hash& add(std::uint64_t word) {
    // The SplitMix64 finaliser.
    std::uint64_t x = (state_ ^ word) + 0x9E3779B97F4A7C15;
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
    state_ = x ^ (x >> 31);
    return *this;
  }
  Hash& add(std::string_view bytes) { return add(bytes.size()).add(std::hash<std::string_view>{}(bytes)); }
  Hash& add(std::span<const std::int64_t> numbers) { return add(numbers.data(), numbers.size_bytes()); }
  Hash& add(const void* data, std::size_t size) { return add({static_cast<const char*>(data), size}); }

  std::uint64_t value() const { return state_; }

 private:
  std::uint64_t state_ = 0;
};

}  // namespace nnpa
