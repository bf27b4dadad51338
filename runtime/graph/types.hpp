// Element types and shapes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace nnpa {

/// The values are ONNX's. One that is not named here can be held and named, but no tensor has it.
enum class DType : std::uint8_t {
  undefined = 0,
  float32 = 1,
  uint8 = 2,
  int8 = 3,
  uint16 = 4,
  int16 = 5,
  int32 = 6,
  int64 = 7,
  /// See Tensor::strings.
  string = 8,
  boolean = 9,
  float16 = 10,
  float64 = 11,
  uint32 = 12,
  uint64 = 13,
  bfloat16 = 16,
  /// In a Tensor, an element of one of these four has a byte to itself, as an int8 or a uint8.
  uint4 = 21,
  int4 = 22,
  uint2 = 25,
  int2 = 26,
  /// Not ONNX's: a list of tensors, which exists only inside a graph.
  sequence = 255,
};

/// Zero for a type that is not supported.
std::size_t element_size(DType type);
/// numpy's name where it has one.
std::string dtype_name(DType type);

constexpr bool is_half(DType type) { return type == DType::float16 || type == DType::bfloat16; }
constexpr bool is_float(DType type) {
  return type == DType::float32 || type == DType::float64 || is_half(type);
}

/// The width of an integer type that is narrower than a byte, and zero for any other type.
constexpr int sub_byte_bits(DType type) {
  if (type == DType::int4 || type == DType::uint4) return 4;
  return type == DType::int2 || type == DType::uint2 ? 2 : 0;
}
/// The 8-bit type in which a narrower one is held. Any other type is held as itself.
constexpr DType held_as(DType type) {
  if (sub_byte_bits(type) == 0) return type;
  return type == DType::int4 || type == DType::int2 ? DType::int8 : DType::uint8;
}
/// The number in the lowest `bits` bits of `word`.
constexpr int low_bits(unsigned word, int bits, bool is_signed) {
  const int sign = is_signed ? 1 << (bits - 1) : 0;
  return (static_cast<int>(word & ((1U << bits) - 1)) ^ sign) - sign;
}

template <typename T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, float>) return DType::float32;
  if constexpr (std::is_same_v<T, double>) return DType::float64;
  if constexpr (std::is_same_v<T, bool>) return DType::boolean;
  constexpr bool kSigned = std::is_signed_v<T>;
  if constexpr (sizeof(T) == 1) return kSigned ? DType::int8 : DType::uint8;
  if constexpr (sizeof(T) == 2) return kSigned ? DType::int16 : DType::uint16;
  if constexpr (sizeof(T) == 4) return kSigned ? DType::int32 : DType::uint32;
  return kSigned ? DType::int64 : DType::uint64;
}

using Shape = std::vector<std::int64_t>;

inline constexpr std::size_t kMaxRank = 16;

/// The product of the dimensions. Fails on a negative one, and on a size that no address space holds.
std::int64_t element_count(std::span<const std::int64_t> shape);
/// Row-major strides, in elements.
Shape dense_strides(const Shape& shape);
/// numpy's rule. Fails if the shapes do not agree.
Shape broadcast_shapes(const Shape& a, const Shape& b);
/// Strides that read a dense `from` as if it had the shape `to`.
Shape broadcast_strides(const Shape& from, const Shape& to);
/// Counts a negative axis from the end. Fails if it is out of range.
std::int64_t normalize_axis(std::int64_t axis, std::int64_t rank);

struct TensorType {
  DType dtype = DType::undefined;
  Shape shape;

  std::int64_t rank() const { return static_cast<std::int64_t>(shape.size()); }
  /// A negative axis counts from the end.
  std::int64_t dim(std::int64_t axis) const { return shape[normalize_axis(axis, rank())]; }
  std::int64_t size() const { return element_count(shape); }
  std::size_t byte_size() const { return size() * element_size(dtype); }
  /// As "float32[2, 3]".
  std::string describe() const;
  bool operator==(const TensorType&) const = default;
};

}  // namespace nnpa
