// Brings memory into the cache a little at a time, between other work.
#pragma once

#include <algorithm>

#include "nnpa/sim/kernels/product.hpp"

namespace nnpa::kernels {

/// Spreads the prefetching of some memory over a number of steps.
class Prefetcher {
 public:
  Prefetcher(Bytes bytes, Index steps)
      : data_(static_cast<const char*>(bytes.data)),
        size_(bytes.size),
        share_(divide_up(bytes.size, std::max<Index>(steps, 1))) {}

  [[gnu::always_inline]] void advance() {
    for (const Index end = std::min(size_, done_ += share_); next_ < end; next_ += kCacheLineBytes) {
      __builtin_prefetch(data_ + next_, 0, 2);
    }
  }

 private:
  static constexpr Index kCacheLineBytes = 64;

  const char* data_;
  Index size_, share_, done_ = 0, next_ = 0;
};

}  // namespace nnpa::kernels
