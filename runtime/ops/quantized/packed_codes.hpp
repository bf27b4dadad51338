// Codes of 2, 4 or 8 bits, packed along the last axis. Each row starts a byte, and a byte holds its first
// code in its lowest bits.
#pragma once

#include "nnpa/runtime/ops/operator.hpp"

namespace nnpa::ops {

struct CodePacking {
  int bits = 8;
  bool is_signed = false;
  /// The codes in a row.
  std::int64_t length = 0;

  /// The packing of a node whose attributes came from attributes().
  static CodePacking of(const Attributes& attributes);
  Attributes attributes() const;

  std::int64_t row_bytes() const { return (length * bits + 7) / 8; }
  /// Writes a row's codes as int8 or uint8.
  void unpack(const std::uint8_t* row, std::uint8_t* codes) const;
};

/// From codes of any type of up to 8 bits, to uint8.
ValueId pack_codes(Builder& builder, ValueId codes, const CodePacking& packing);
/// To int8 or uint8. A row may have more bytes than its codes need.
ValueId unpack_codes(Builder& builder, ValueId packed, const CodePacking& packing);

/// nnpa::BlockMatMul multiplies by the transpose of weights that stay packed. Its inputs are a, the packed
/// codes (n x bytes), the bias, the scales (n x blocks) and the zero points (n x blocks, one to a byte). It
/// has a CodePacking's attributes, block_size, and those of a fused clamp.
inline constexpr std::string_view kBlockMatMul = "nnpa::BlockMatMul";

}  // namespace nnpa::ops
