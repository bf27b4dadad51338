// The keys or the values of a KV cache in a device layout. Each row is tiled once, when a product first
// needs it.
#pragma once

#include <list>
#include <memory>
#include <vector>

#include "nnpa/runtime/lowering/device_call.hpp"
#include "nnpa/runtime/ops/state.hpp"

namespace nnpa::lowering {

/// A descriptor has no strides, so the cache is kept in strips that only grow at their ends. A head's keys
/// are one strip, with a column for each token. Its values are a strip for each stick of their width, with a
/// row for each token.
class TiledCache {
 public:
  TiledCache(std::shared_ptr<ops::State> state, bool of_keys) : state_(std::move(state)), of_keys_(of_keys) {}

  /// Tiles the rows that are new to the call's backend, and returns the strips, head by head. `planned` is
  /// the cache's shape in the plan. Throws RangeViolation while the cache holds a number that fits no cell.
  std::vector<isa::TensorView> strips(const DeviceCall& call, const Shape& planned, std::int64_t new_rows);

 private:
  // The backend that runs a plan and the one that priced it each have their own addresses.
  struct Copy {
    backend::Backend* backend;
    bool has_values;
    std::uint64_t revision = 0;
    std::int64_t rows = 0, capacity = 0;
    bool fits = true;
    std::vector<backend::Allocation> strips;
    std::vector<std::uint64_t> spaces;
  };

  Copy& copy_for(const DeviceContext& context);
  std::int64_t strips_per_matrix(std::int64_t width) const;
  isa::TensorView strip_of(std::int64_t tokens, std::int64_t width) const;
  void reserve(Copy& copy, std::size_t strips, std::int64_t tokens, std::int64_t width) const;
  /// Rows `first` to `end` of the state, in as many strips as each matrix has.
  void tile_rows(DeviceContext& context, Copy& copy, std::int64_t first, std::int64_t end,
                 std::int64_t width) const;

  std::shared_ptr<ops::State> state_;
  bool of_keys_;
  std::list<Copy> copies_;
};

}  // namespace nnpa::lowering
