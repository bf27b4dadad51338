// Buffers for a backend. Each has addresses of its own in every mode, even when no memory is behind them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "nnpa/driver/tiled_tensor.hpp"
#include "nnpa/runtime/backend/backend.hpp"

namespace nnpa::backend {

enum class Backing : std::uint8_t {
  memory,
  addresses_only,  ///< Nothing may be read or written there. A model far larger than the host can be timed
                   ///< so.
};

/// A page-aligned buffer whose contents start undefined.
class Allocation {
 public:
  /// Throws std::bad_alloc.
  Allocation(Backend& backend, std::uint64_t bytes, Backing backing);

  std::byte* data() const { return data_; }
  /// What was asked for, rounded up to whole pages.
  std::uint64_t bytes() const { return bytes_; }

 private:
  std::optional<driver::TiledTensor> pages_;
  std::byte* data_ = nullptr;
  std::uint64_t bytes_ = 0;
};

}  // namespace nnpa::backend
