// How a host array's elements are spread over the dimensions of a device tensor.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "nnpa/firmware/isa/tensor.hpp"
#include "nnpa/runtime/graph/types.hpp"

namespace nnpa::lowering {

/// An index that takes `extent` values, `stride` host elements apart. A stride of zero broadcasts.
struct Run {
  std::int64_t extent = 1, stride = 0;

  bool operator==(const Run&) const = default;
};

/// The cell (e4, e3, e2, e1) holds the host element whose offset is the sum of each index times its stride.
/// Since a tiling names offsets and not axes, it still describes the same cells after the array is reshaped.
/// An element may lie in several cells: see cut_rows.
struct Tiling {
  /// E4 may combine several axes of the array. These are its runs, with the outermost first.
  std::vector<Run> stack;
  Run e3, e2, e1;

  isa::Dims dims() const;
  /// A hash of the runs, for a cache's key.
  std::uint64_t identity() const;
  /// A 16-bit feature tensor of these dimensions.
  isa::TensorView view(std::byte* data = nullptr) const { return {.dims = dims(), .data = data}; }
};

/// With fewer rows than this in E2, most of each page is padding and a matmul reloads its weights too often.
inline constexpr std::int64_t kRowsWorthAPage = 16;

/// An entry of E4 may have `most` rows. If there are more, they are cut into entries of at most `cut_to`.
struct RowLimit {
  std::int64_t most, cut_to = most;
};

/// Stands for a device dimension of size one.
inline constexpr int kNoAxis = -1;

/// Gives the named axes of a dense array to E3, E2 and E1, and stacks the others in order.
Tiling tile_axes(const Shape& shape, int e3, int e2, int e1);
/// The last two axes as E2 and E1.
Tiling tile_matrices(const Shape& shape);
/// (N, C, H, W) or (N, C, W) as (N, H, W, C).
Tiling tile_image(const Shape& shape);
/// The last axis as E1, and the rows spread over E4 and E2 so that few are padding and E2 is within
/// the limit.
Tiling tile_rows(const Shape& shape, RowLimit limit);

/// If E2 is over the limit, cuts it into entries of E4, which become the innermost run of the stack. Entries
/// must be alike, so where the rows do not divide evenly, each ends with the first few rows of the next, at
/// most one in 64. Unlike padding, such rows hold real values, and any function of a row may run over them.
Tiling cut_rows(Tiling tiling, RowLimit limit);
/// Whether a run of the stack steps by fewer rows than E2 has, so that its entries share some.
bool overlaps(const Tiling& tiling, Run run);

/// Whether E1 is the whole last axis of `shape` and E3 is one.
bool holds_rows(const Tiling& tiling, const Shape& shape);
/// The tiling, which holds rows, for an array whose rows have another length.
Tiling with_row_length(Tiling tiling, std::int64_t length);

/// Describes the same cells for an array in which the axes of `shape` have `strides` instead, as after a
/// transpose or before a broadcast. It gives nothing if E3, E2 or E1 would then need more than one stride.
std::optional<Tiling> restride(const Tiling& tiling, const Shape& shape, const Shape& strides);

/// Whether both put every element in the same cell, so that one buffer serves as either.
bool same_cells(const Tiling& a, const Tiling& b);

}  // namespace nnpa::lowering
