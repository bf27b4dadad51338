// Unsigned keys that order as the elements do, so that one sort serves every type.
#pragma once

#include <bit>

#include "nnpa/runtime/ops/support/numeric.hpp"

namespace nnpa::ops {

/// The two zeros are equal; so are all NaNs, which come last.
template <typename T>
std::uint64_t sort_key(T x) {
  constexpr std::uint64_t kSign = std::uint64_t{1} << 63;
  if constexpr (std::is_floating_point_v<T>) {
    const auto bits = std::bit_cast<std::uint64_t>(static_cast<double>(x) + 0.0);
    if (is_nan(x)) return UINT64_MAX;
    return bits >= kSign ? ~bits : bits | kSign;
  } else {
    return static_cast<std::uint64_t>(x) ^ (std::is_signed_v<T> ? kSign : 0);
  }
}

}  // namespace nnpa::ops
