// Boxes of a tensor's elements, and ways to cut a tensor into them.
#pragma once

#include <algorithm>
#include <cstdint>

#include "nnpa/firmware/isa/tensor.hpp"

namespace nnpa::firmware {

struct Box {
  isa::Dims origin, dims;

  bool operator==(const Box&) const = default;
};

using Axis = std::uint32_t isa::Dims::*;

constexpr std::uint32_t pieces(std::uint32_t whole, std::uint32_t piece) {
  return (whole + piece - 1) / piece;
}

/// Sticks of 16-bit cells that cover `dims`.
constexpr std::uint64_t cell_sticks(isa::Dims dims) {
  return std::uint64_t{dims.e4} * dims.e3 * dims.e2 * isa::ceil_div(dims.e1, isa::kStickCells);
}

/// Sticks that a box of `tensor` takes in the scratchpad, where nothing is padded to pages.
constexpr std::uint64_t packed_sticks(const isa::TensorView& tensor, isa::Dims dims) {
  if (tensor.layout == isa::Layout::weights)
    return cell_sticks({dims.e4, dims.e3, pieces(dims.e2, 2), dims.e1});
  const std::uint64_t row_sticks = isa::ceil_div(dims.e1 * isa::cell_bytes(tensor.type), isa::kStickBytes);
  return row_sticks * dims.e4 * dims.e3 * dims.e2;
}

/// The smallest multiple of `unit` that cuts `whole` into no more pieces than `piece` does.
constexpr std::uint32_t balanced(std::uint32_t whole, std::uint32_t piece, std::uint32_t unit) {
  return std::min(whole, pieces(pieces(whole, pieces(whole, piece)), unit) * unit);
}

/// Widens `block` along an axis, in multiples of `unit`, as far as `limit` and `accepts` allow. Returns
/// whether it reached the limit.
template <typename Accepts>
bool widen(isa::Dims& block, Axis axis, std::uint32_t limit, std::uint32_t unit, Accepts accepts) {
  std::uint32_t good = pieces(block.*axis, unit);
  std::uint32_t bad = pieces(limit, unit);
  if (block.*axis >= limit) return true;
  block.*axis = limit;
  if (accepts(block)) return true;
  while (bad - good > 1) {
    const std::uint32_t middle = good + (bad - good) / 2;
    block.*axis = middle * unit;
    (accepts(block) ? good : bad) = middle;
  }
  block.*axis = balanced(limit, good * unit, unit);
  return false;
}

/// A box cut into blocks, in the order of memory: E2 fastest, then E3, E1 and E4.
class Grid {
 public:
  Grid() = default;
  Grid(const Box& whole, isa::Dims block)
      : whole_(whole),
        block_(block),
        counts_{pieces(whole.dims.e4, block.e4), pieces(whole.dims.e3, block.e3),
                pieces(whole.dims.e2, block.e2), pieces(whole.dims.e1, block.e1)} {}

  std::uint64_t size() const { return counts_.elements(); }

  Box at(std::uint64_t index) const {
    Box box = whole_;
    for (const Axis axis : {&isa::Dims::e2, &isa::Dims::e3, &isa::Dims::e1, &isa::Dims::e4}) {
      if (counts_.*axis == 1) continue;
      const auto start = static_cast<std::uint32_t>(index % counts_.*axis) * block_.*axis;
      index /= counts_.*axis;
      box.origin.*axis += start;
      box.dims.*axis = std::min(block_.*axis, whole_.dims.*axis - start);
    }
    return box;
  }

 private:
  Box whole_;
  isa::Dims block_, counts_;
};

}  // namespace nnpa::firmware
