// A box of a tensor's elements, either where the tensor lies or packed in a scratchpad.
#pragma once

#include <cstddef>
#include <cstdint>

#include "nnpa/firmware/isa/tensor.hpp"

namespace nnpa::datapath {

/// A box starts on a stick: origin.e1 is a multiple of the tensor's lanes, and for 4D-weights origin.e2 is
/// even. It ends on a stick or where the tensor does. 4D-generic counts as sticks of 32 values.
struct Block {
  /// The stick that holds `origin`.
  std::byte* data = nullptr;
  isa::Dims origin, dims;
  /// Bytes between sticks along each dimension.
  std::uint64_t stride_e4 = 0, stride_e3 = 0, stride_e2 = 0, stride_tile = 0;
  /// Base-2 logarithms of the columns and of the rows that share a stick.
  std::uint8_t lane_shift = 0, row_shift = 0;
  bool generic = false;

  /// The box in the tensor's own buffer.
  static Block within(const isa::TensorView& tensor, isa::Dims origin, isa::Dims dims);
  static Block whole(const isa::TensorView& tensor) { return within(tensor, {}, tensor.dims); }
  /// The box as consecutive sticks at `data`, with no padding to pages: E2 fastest, then E3, tile and E4.
  static Block packed(const isa::TensorView& tensor, isa::Dims origin, isa::Dims dims, std::byte* data);

  /// Bytes that the box takes when packed.
  std::uint64_t packed_bytes() const;

  /// The stick that holds an element, by the tensor's own indices.
  std::byte* stick(std::uint64_t e4, std::uint64_t e3, std::uint64_t e2, std::uint64_t e1) const {
    return data + (e4 - origin.e4) * stride_e4 + (e3 - origin.e3) * stride_e3 +
           ((e2 - origin.e2) >> row_shift) * stride_e2 + ((e1 - origin.e1) >> lane_shift) * stride_tile;
  }
};

/// Copies the sticks of `target`'s box from a block of the same tensor that contains it.
void copy(const Block& source, const Block& target);

}  // namespace nnpa::datapath
