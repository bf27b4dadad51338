// Walks a tiled tensor and a host array together, in blocks that fit the first-level cache.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "nnpa/driver/tiling.hpp"

namespace nnpa::driver {

inline constexpr std::size_t kBlockRows = 32;

/// One stick each of consecutive rows. Rows are counted through E2, E3 and E4, so that a narrow image still
/// fills its blocks.
struct Block {
  std::size_t rows = 0, lanes = 0;
  /// Host elements between lanes.
  std::int64_t lane_stride = 0;
  /// Where each row's first lane is: an index into the host array, and an address in the tensor.
  std::array<std::int64_t, kBlockRows> host;
  std::array<std::byte*, kBlockRows> cells;
};

/// A reference to a callable. Unlike std::function, it never allocates.
template <typename... Arguments>
class Callback {
 public:
  template <typename Callable>
  Callback(const Callable& callable)
      : callable_(&callable), call_([](const void* self, Arguments... arguments) {
          (*static_cast<const Callable*>(self))(arguments...);
        }) {}

  void operator()(Arguments... arguments) const { call_(callable_, arguments...); }

 private:
  const void* callable_;
  void (*call_)(const void*, Arguments...);
};

/// Covers [0, count) with ranges, on several threads if `elements` of work repay them.
void for_each_range(std::uint64_t count, std::uint64_t elements,
                    Callback<std::uint64_t, std::uint64_t> visit);

void for_each_block(const isa::TensorView& tensor, Strides strides, Callback<const Block&> visit);

}  // namespace nnpa::driver
