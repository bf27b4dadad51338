// Ways to walk a block: by runs of sticks, by rows, and by the taps of a window.
#pragma once

#include <algorithm>

#include "nnpa/firmware/isa/instruction.hpp"
#include "nnpa/sim/datapath/block.hpp"
#include "nnpa/sim/datapath/codec.hpp"
#include "nnpa/sim/kernels/parallel.hpp"

namespace nnpa::datapath {

inline Range e3_range(const Block& block) { return {block.origin.e3, block.dims.e3}; }
inline Range e2_range(const Block& block) { return {block.origin.e2, block.dims.e2}; }
inline Range e1_range(const Block& block) { return {block.origin.e1, block.dims.e1}; }

inline Range overlap(Range a, Range b) {
  const Index begin = std::max(a.begin, b.begin);
  return {begin, std::max<Index>(0, std::min(a.end(), b.end()) - begin)};
}

/// Calls `visit(piece)` on the parts of `range` that lie between multiples of `unit`.
template <typename Visit>
void for_each_piece(Range range, Index unit, const Visit& visit) {
  for (Index begin = range.begin, end = 0; begin < range.end(); begin = end) {
    end = std::min(range.end(), (begin / unit + 1) * unit);
    visit(Range{begin, end - begin});
  }
}

/// A row of a tensor.
struct Row {
  Index e4 = 0, e3 = 0, e2 = 0;
};

/// The rows of a block are numbered with E2 fastest.
inline Index row_count(const Block& block) { return Index{block.dims.e4} * block.dims.e3 * block.dims.e2; }
Row nth_row(const Block& block, Index index);

/// The same columns of `count` rows from `first` on, all in one stick each.
inline Sticks down_rows(const Block& block, Row first, Index count, Range columns) {
  const Index lane = columns.begin & ((Index{1} << block.lane_shift) - 1);
  const Index lane_bytes = Index{isa::kStickBytes} >> block.lane_shift;
  return {block.stick(first.e4, first.e3, first.e2, columns.begin) + lane * lane_bytes,
          static_cast<Index>(block.stride_e2), count, columns.size};
}

/// As Codec::decode, for sticks that begin `lane` cells in: whole groups from there might leave the buffer.
bool decode_from_lane(const Codec& codec, const Sticks& sticks, Index lane, float* values, Index stride);

/// Some columns of a row, from a stick's start, as consecutive values. `values` holds whole sticks.
void decode_row(const Codec& codec, const Block& block, const Row& row, Range columns, float* values);
bool encode_row(const Codec& codec, const float* values, const Block& block, const Row& row, Range columns);

/// Runs `visit` on the threads for each index below `count`; an index costs about `sticks` of work. Returns
/// whether any call returned true.
bool any_index(Index count, Index sticks, kernels::FunctionRef<bool(Index)> visit);

/// Sticks that an element-wise function takes at once: few enough for its values to stay in the nearest
/// cache.
inline constexpr Index kRunSticks = 16;
inline constexpr Index kRunValues = kRunSticks * kCells;

/// Up to kRunSticks sticks of a 16-bit tensor: down E2, or along E1 where there is only one row.
struct Run {
  Row row;
  Index column = 0, count = 0, lanes = 0;
  bool along_e1 = false;

  /// Values from one stick to the next when the run is decoded, and values in all.
  Index pitch() const { return kernels::divide_up(lanes, kGroup) * kGroup; }
  Index size() const { return count * pitch(); }

  /// Where stick i lies.
  Row row_of(Index i) const { return {row.e4, row.e3, along_e1 ? row.e2 : row.e2 + i}; }
  Index column_of(Index i) const { return along_e1 ? column + i * kCells : column; }

  Sticks in(const Block& block) const {
    return {block.stick(row.e4, row.e3, row.e2, column),
            static_cast<Index>(along_e1 ? block.stride_tile : block.stride_e2), count, lanes};
  }
  void decode(const Codec& codec, const Sticks& sticks, float* values) const {
    codec.decode({sticks.data, sticks.stride, sticks.count, pitch()}, values, pitch());
  }
};

/// Covers a block's box with runs, on the threads. Returns whether any call returned true.
bool any_run(const Block& block, kernels::FunctionRef<bool(const Run&)> visit);

/// One axis of a convolution or pooling.
struct WindowAxis {
  Index size = 0, stride = 1, pad_before = 0;

  WindowAxis(isa::Padding padding, Index input, Index output, Index window, Index step);

  Index input_of(Index output, Index tap) const { return output * stride + tap - pad_before; }
  /// Those of `outputs` whose `tap` reads within `inputs`.
  Range outputs_reading(Range outputs, Index tap, Range inputs) const;
};

}  // namespace nnpa::datapath
