// Buffers for a backend. Each has addresses of its own in every mode, even when no memory is behind them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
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
  /// To the simulated memory it is the start of `space`, from Backend::new_space. So a buffer that is
  /// replaced by a larger one, or by one without memory, can stay the same data. Throws std::bad_alloc.
  Allocation(Backend& backend, std::uint64_t bytes, Backing backing, std::uint64_t space);

  std::byte* data() const { return data_.get(); }
  /// What was asked for, rounded up to whole pages.
  std::uint64_t bytes() const { return bytes_; }

 private:
  struct Unmap {
    Backend* backend;
    void operator()(std::byte* data) const { backend->unmap_memory(data); }
  };

  std::optional<driver::TiledTensor> pages_;
  std::unique_ptr<std::byte, Unmap> data_;
  std::uint64_t bytes_ = 0;
};

}  // namespace nnpa::backend
