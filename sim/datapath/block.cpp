// Addresses and copies of boxes of sticks.
#include "nnpa/sim/datapath/block.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace nnpa::datapath {
namespace {

Block unplaced_block(const isa::TensorView& tensor, isa::Dims origin, isa::Dims dims) {
  return {.origin = origin,
          .dims = dims,
          .stride_e2 = isa::kStickBytes,
          .lane_shift = static_cast<std::uint8_t>(std::countr_zero(tensor.lanes())),
          .row_shift = static_cast<std::uint8_t>(tensor.layout == isa::Layout::weights ? 1 : 0),
          .generic = tensor.layout == isa::Layout::generic};
}

std::uint64_t block_tiles(const Block& block) { return isa::ceil_div(block.dims.e1, 1U << block.lane_shift); }
std::uint64_t block_sticks(const Block& block) { return isa::ceil_div(block.dims.e2, 1U << block.row_shift); }

}  // namespace

Block Block::within(const isa::TensorView& tensor, isa::Dims origin, isa::Dims dims) {
  Block block = unplaced_block(tensor, origin, dims);
  block.data = tensor.data + tensor.offset(origin.e4, origin.e3, origin.e2, origin.e1);
  block.stride_e4 = tensor.offset(1, 0, 0, 0);
  block.stride_e3 = tensor.offset(0, 1, 0, 0);
  block.stride_e2 = tensor.offset(0, 0, 1U << block.row_shift, 0);
  block.stride_tile = tensor.offset(0, 0, 0, tensor.lanes());
  return block;
}

Block Block::packed(const isa::TensorView& tensor, isa::Dims origin, isa::Dims dims, std::byte* data) {
  Block block = unplaced_block(tensor, origin, dims);
  block.data = data;
  block.stride_e3 = block_sticks(block) * isa::kStickBytes;
  block.stride_tile = dims.e3 * block.stride_e3;
  block.stride_e4 = block_tiles(block) * block.stride_tile;
  return block;
}

std::uint64_t Block::packed_bytes() const {
  return block_tiles(*this) * dims.e4 * dims.e3 * block_sticks(*this) * isa::kStickBytes;
}

void copy(const Block& source, const Block& target) {
  const isa::Dims& origin = target.origin;
  const isa::Dims& dims = target.dims;
  const std::uint32_t lanes = 1U << target.lane_shift;
  for (std::uint32_t e4 = origin.e4; e4 < origin.e4 + dims.e4; ++e4) {
    for (std::uint32_t column = 0; column < dims.e1; column += lanes) {
      // A generic tensor has no padding to fill its last stick.
      const std::uint64_t bytes =
          target.generic ? std::min(lanes, dims.e1 - column) * sizeof(float) : isa::kStickBytes;
      for (std::uint32_t e3 = origin.e3; e3 < origin.e3 + dims.e3; ++e3) {
        const std::byte* from = source.stick(e4, e3, origin.e2, origin.e1 + column);
        std::byte* to = target.stick(e4, e3, origin.e2, origin.e1 + column);
        for (std::uint64_t row = 0; row < block_sticks(target); ++row) {
          std::memcpy(to + row * target.stride_e2, from + row * source.stride_e2, bytes);
        }
      }
    }
  }
}

}  // namespace nnpa::datapath
