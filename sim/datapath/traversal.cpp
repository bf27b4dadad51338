// Ways to walk a block.
#include "nnpa/sim/datapath/traversal.hpp"

#include <atomic>

namespace nnpa::datapath {

using kernels::divide_up;

Row nth_row(const Block& block, Index index) {
  const Index plane = index / block.dims.e2;
  return {block.origin.e4 + plane / block.dims.e3, block.origin.e3 + plane % block.dims.e3,
          block.origin.e2 + index % block.dims.e2};
}

bool decode_from_lane(const Codec& codec, const Sticks& sticks, Index lane, float* values, Index stride) {
  if (lane % kGroup == 0) return codec.decode(sticks, values, stride);
  bool is_finite = true;
  for (Index i = 0; i < sticks.count; ++i) {
    float whole[kCells];
    is_finite &= codec.decode({sticks.data + i * sticks.stride - 2 * lane, 0, 1, kCells}, whole, kCells);
    std::copy_n(whole + lane, sticks.lanes, values + i * stride);
  }
  return is_finite;
}

void decode_row(const Codec& codec, const Block& block, const Row& row, Range columns, float* values) {
  codec.decode({block.stick(row.e4, row.e3, row.e2, columns.begin), static_cast<Index>(block.stride_tile),
                divide_up(columns.size, kCells), std::min(columns.size, kCells)},
               values, kCells);
}

bool encode_row(const Codec& codec, const float* values, const Block& block, const Row& row, Range columns) {
  const Index whole = columns.size / kCells;
  const Index rest = columns.size % kCells;
  const auto stride = static_cast<Index>(block.stride_tile);
  std::byte* first = block.stick(row.e4, row.e3, row.e2, columns.begin);
  bool violation = codec.encode(values, kCells, {first, stride, whole, kCells});
  if (rest > 0)
    violation |= codec.encode(values + whole * kCells, kCells, {first + whole * stride, 0, 1, rest});
  return violation;
}

bool any_index(Index count, Index sticks, kernels::FunctionRef<bool(Index)> visit) {
  constexpr Index kSticksPerThread = 128;
  std::atomic<bool> any = false;
  kernels::parallel_for(count, divide_up(kSticksPerThread, std::max<Index>(sticks, 1)),
                        [&](Index begin, Index end) {
                          bool found = false;
                          for (Index index = begin; index < end; ++index) found |= visit(index);
                          if (found) any = true;
                        });
  return any;
}

bool any_run(const Block& block, kernels::FunctionRef<bool(const Run&)> visit) {
  const isa::Dims& box = block.dims;
  const Index tiles = divide_up(box.e1, kCells);
  if (box.e2 == 1) {
    // A ragged last stick is a run of its own.
    const Index whole = box.e1 / kCells;
    const Index whole_runs = divide_up(whole, kRunSticks);
    const Index runs = whole_runs + (tiles - whole);
    return any_index(row_count(block) * runs, tiles / runs, [&](Index index) {
      const Index tile = std::min(index % runs * kRunSticks, whole);
      return visit({.row = nth_row(block, index / runs),
                    .column = block.origin.e1 + tile * kCells,
                    .count = tile < whole ? std::min(kRunSticks, whole - tile) : 1,
                    .lanes = tile < whole ? kCells : box.e1 % kCells,
                    .along_e1 = true});
    });
  }
  const Index runs = divide_up(box.e2, kRunSticks);
  return any_index(box.e4 * tiles * box.e3 * runs, box.e2 / runs, [&](Index index) {
    const Index row = index % runs * kRunSticks;
    const Index plane = index / runs;
    const Index column = plane / box.e3 % tiles * kCells;
    return visit({.row = {block.origin.e4 + plane / box.e3 / tiles, block.origin.e3 + plane % box.e3,
                          block.origin.e2 + row},
                  .column = block.origin.e1 + column,
                  .count = std::min(kRunSticks, box.e2 - row),
                  .lanes = std::min(kCells, box.e1 - column)});
  });
}

// A stride of zero means one window over the whole input, which any stride describes.
WindowAxis::WindowAxis(isa::Padding padding, Index input, Index output, Index window, Index step)
    : size(window), stride(std::max<Index>(step, 1)) {
  if (padding == isa::Padding::same)
    pad_before = std::max<Index>(0, (output - 1) * stride + size - input) / 2;
}

Range WindowAxis::outputs_reading(Range outputs, Index tap, Range inputs) const {
  const auto first_reaching = [&](Index input) {
    const Index distance = std::max<Index>(0, input + pad_before - tap);
    return stride == 1 ? distance : divide_up(distance, stride);
  };
  const Index begin = first_reaching(inputs.begin);
  return overlap(outputs, {begin, first_reaching(inputs.end()) - begin});
}

}  // namespace nnpa::datapath
