// The blocks that the instruction reads and writes, at their architected offsets, in host byte order.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "nnpa/firmware/isa/codes.hpp"
#include "nnpa/firmware/isa/tensor.hpp"

namespace nnpa::isa {

inline constexpr std::uint64_t kSaveAreaBytes = 8192;

struct TensorDescriptor {
  Layout layout{};
  DataType type{};
  std::array<std::uint8_t, 6> reserved{};
  Dims dims;
  std::uint64_t address = 0;
};

struct ParameterBlock {
  static constexpr std::uint8_t kContinuationFlag = 0x01;

  std::uint16_t format = 0;
  std::uint8_t model_version = 0;
  std::array<std::uint8_t, 4> reserved0{};
  std::uint8_t flags = 0;
  std::array<std::uint8_t, 48> reserved1{};
  std::uint64_t save_area = 0;
  std::array<TensorDescriptor, 2> outputs{};
  std::array<std::uint8_t, 64> reserved2{};
  std::array<TensorDescriptor, 3> inputs{};
  std::array<std::uint8_t, 96> reserved3{};
  /// Function-specific parameters; FSP1 is fsp[0].
  std::array<std::uint32_t, 16> fsp{};
  std::array<std::uint8_t, 64> reserved4{};
  std::array<std::byte, 3584> continuation{};
};

static_assert(sizeof(TensorDescriptor) == 32 && sizeof(ParameterBlock) == 4096);
static_assert(offsetof(ParameterBlock, flags) == 7 && offsetof(ParameterBlock, save_area) == 56);
static_assert(offsetof(ParameterBlock, outputs) == 64 && offsetof(ParameterBlock, inputs) == 192);
static_assert(offsetof(ParameterBlock, fsp) == 384 && offsetof(ParameterBlock, continuation) == 512);

/// A set of codes. Bit 0 is the most significant bit of the first byte.
template <std::size_t Bytes>
struct CodeSet {
  std::array<std::uint8_t, Bytes> bytes{};

  template <typename Code>
  constexpr bool contains(Code code) const {
    const auto bit = static_cast<std::size_t>(code);
    return bit < 8 * Bytes && (bytes[bit / 8] & (0x80U >> (bit % 8))) != 0;
  }
  template <typename Code>
  constexpr void insert(Code code) {
    const auto bit = static_cast<std::size_t>(code);
    bytes.at(bit / 8) |= 0x80U >> (bit % 8);
  }
};

/// What Function::query writes over the first 256 bytes of the parameter block.
struct QueryBlock {
  CodeSet<32> functions;
  CodeSet<16> formats;
  CodeSet<2> data_types;
  std::array<std::uint8_t, 2> reserved0{};
  CodeSet<4> layouts;
  std::array<std::uint8_t, 4> reserved1{};
  std::uint32_t max_dimension = 0;
  std::uint64_t max_tensor_bytes = 0;
  CodeSet<2> conversions;
  std::array<std::uint8_t, 14> reserved2{};
  /// A zero stands for max_dimension.
  Dims max_dims;
  std::array<std::uint8_t, 152> reserved3{};

  constexpr Dims limits() const {
    const auto limit = [&](std::uint32_t own) { return own != 0 ? own : max_dimension; };
    return {limit(max_dims.e4), limit(max_dims.e3), limit(max_dims.e2), limit(max_dims.e1)};
  }
};

static_assert(sizeof(QueryBlock) == 256 && offsetof(QueryBlock, max_dimension) == 60);
static_assert(offsetof(QueryBlock, conversions) == 72 && offsetof(QueryBlock, max_dims) == 88);

}  // namespace nnpa::isa
