// Cuts a tensor into blocks and shares them among threads.
#include "nnpa/driver/blocks.hpp"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <thread>

namespace nnpa::driver {
namespace {

/// About ten microseconds of conversion: less does not repay waking a thread.
constexpr std::uint64_t kElementsPerTask = std::uint64_t{1} << 15;

/// Points the block at the first stick of the rows from `first` on.
void locate_rows(const isa::TensorView& tensor, Strides strides, std::uint64_t first, Block& block) {
  const isa::Dims& dims = tensor.dims;
  const bool paired = tensor.layout == isa::Layout::weights;
  std::uint64_t plane = first / dims.e2;
  auto e2 = static_cast<std::int64_t>(first % dims.e2);
  for (std::size_t row = 0; row < block.rows; ++plane, e2 = 0) {
    const auto e4 = static_cast<std::int64_t>(plane / dims.e3);
    const auto e3 = static_cast<std::int64_t>(plane % dims.e3);
    std::byte* const cells = tensor.data + tensor.offset(e4, e3, 0, 0);
    for (; e2 < dims.e2 && row < block.rows; ++e2, ++row) {
      block.host[row] = e4 * strides.e4 + e3 * strides.e3 + e2 * strides.e2;
      block.cells[row] = cells + (paired ? e2 / 2 * isa::kStickBytes + e2 % 2 : e2 * isa::kStickBytes);
    }
  }
}

}  // namespace

void for_each_range(std::uint64_t count, std::uint64_t elements,
                    Callback<std::uint64_t, std::uint64_t> visit) {
  const std::uint64_t tasks = elements / kElementsPerTask;
  if (tasks < 2 || tbb::this_task_arena::max_concurrency() == 1) {
    visit(0, count);
    return;
  }
#ifdef __SANITIZE_THREAD__
  // TSan cannot see the hand-overs inside a prebuilt oneTBB. A plain thread lets it check the visits.
  const std::jthread first_half([&] { visit(0, count / 2); });
  visit(count / 2, count);
#else
  using Range = tbb::blocked_range<std::uint64_t>;
  tbb::parallel_for(Range(0, count, isa::ceil_div(count, tasks)),
                    [&](const Range& range) { visit(range.begin(), range.end()); });
#endif
}

void for_each_block(const isa::TensorView& tensor, Strides strides, Callback<const Block&> visit) {
  const isa::Dims& dims = tensor.dims;
  if (dims.elements() == 0) return;
  const std::uint64_t rows = std::uint64_t{dims.e4} * dims.e3 * dims.e2;
  const std::uint64_t lanes = tensor.lanes();
  const std::uint64_t tiles = tensor.tiles();
  const std::uint64_t tile_bytes = tensor.offset(0, 0, 0, lanes);

  const auto visit_range = [&](std::uint64_t begin, std::uint64_t end) {
    Block block;
    block.lane_stride = dims.e1 == 1 ? 1 : strides.e1;
    for (std::uint64_t index = begin; index < end;) {
      const std::uint64_t first_row = index / tiles * kBlockRows;
      block.rows = std::min<std::uint64_t>(kBlockRows, rows - first_row);
      locate_rows(tensor, strides, first_row, block);
      std::uint64_t located = 0;
      for (std::uint64_t tile = index % tiles; tile < tiles && index < end; ++tile, ++index) {
        const std::uint64_t ahead = tile - located;
        for (std::size_t row = 0; row < block.rows; ++row) {
          block.host[row] += static_cast<std::int64_t>(ahead * lanes) * strides.e1;
          block.cells[row] += ahead * tile_bytes;
        }
        located = tile;
        block.lanes = std::min(lanes, dims.e1 - tile * lanes);
        visit(block);
      }
    }
  };
  for_each_range(isa::ceil_div(rows, kBlockRows) * tiles, dims.elements(), visit_range);
}

}  // namespace nnpa::driver
