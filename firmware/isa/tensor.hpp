// Where each element of a device tensor lies in memory.
#pragma once

#include <cstddef>
#include <cstdint>

namespace nnpa::isa {

inline constexpr std::uint64_t kStickBytes = 128;
inline constexpr std::uint64_t kSticksPerPage = 32;
inline constexpr std::uint64_t kPageBytes = kStickBytes * kSticksPerPage;
/// 16-bit cells in a stick.
inline constexpr std::uint64_t kStickCells = 64;

enum class Layout : std::uint8_t { feature = 0, kernel = 1, weights = 2, generic = 31 };
enum class DataType : std::uint8_t { float16 = 0, float32 = 6, int8 = 8, int32 = 10 };

constexpr std::uint64_t ceil_div(std::uint64_t n, std::uint64_t d) { return (n + d - 1) / d; }
constexpr std::uint64_t round_up(std::uint64_t n, std::uint64_t d) { return ceil_div(n, d) * d; }

constexpr std::uint64_t cell_bytes(DataType type) {
  if (type == DataType::int8) return 1;
  return type == DataType::float16 ? 2 : 4;
}

/// E1 is innermost.
struct Dims {
  std::uint32_t e4 = 0, e3 = 0, e2 = 0, e1 = 0;

  constexpr std::uint64_t elements() const { return std::uint64_t{e4} * e3 * e2 * e1; }
  constexpr bool operator==(const Dims&) const = default;
};

/// A tensor that someone else owns. Sizes and offsets assume that it has passed validation.
struct TensorView {
  Layout layout = Layout::feature;
  DataType type = DataType::float16;
  Dims dims;
  std::byte* data = nullptr;

  constexpr bool operator==(const TensorView&) const = default;

  /// Consecutive E1 elements that share a stick.
  constexpr std::uint64_t lanes() const {
    return layout == Layout::weights ? kStickCells : kStickBytes / cell_bytes(type);
  }
  /// Sticks needed to cover E1.
  constexpr std::uint64_t tiles() const { return ceil_div(dims.e1, lanes()); }
  /// Sticks that E2 takes, padded to whole pages. A weights stick interleaves two rows.
  constexpr std::uint64_t padded_sticks() const {
    return round_up(layout == Layout::weights ? ceil_div(dims.e2, 2) : dims.e2, kSticksPerPage);
  }

  /// Padding included.
  constexpr std::uint64_t bytes() const {
    if (layout == Layout::generic) return dims.elements() * cell_bytes(type);
    return std::uint64_t{dims.e4} * dims.e3 * tiles() * padded_sticks() * kStickBytes;
  }

  constexpr std::uint64_t offset(std::uint64_t e4, std::uint64_t e3, std::uint64_t e2,
                                 std::uint64_t e1) const {
    if (layout == Layout::generic) {
      return (((e4 * dims.e3 + e3) * dims.e2 + e2) * dims.e1 + e1) * cell_bytes(type);
    }
    const std::uint64_t tile = e1 / lanes();
    const std::uint64_t lane = e1 % lanes();
    const std::uint64_t outer = layout == Layout::kernel ? tile * dims.e4 + e4 : e4 * tiles() + tile;
    const std::uint64_t first_stick = (outer * dims.e3 + e3) * padded_sticks();
    if (layout == Layout::weights) return (first_stick + e2 / 2) * kStickBytes + lane * 2 + e2 % 2;
    return (first_stick + e2) * kStickBytes + lane * cell_bytes(type);
  }
};

}  // namespace nnpa::isa
