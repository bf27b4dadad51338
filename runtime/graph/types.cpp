#include "nnpa/runtime/graph/types.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "nnpa/runtime/graph/error.hpp"

namespace nnpa {
namespace {

struct TypeFacts {
  std::string_view name;
  std::size_t size = 0;
};

// Indexed by ONNX's code.
constexpr auto kTypes = std::to_array<TypeFacts>({
    {"undefined"},      {"float32", 4}, {"uint8", 1},       {"int8", 1},    {"uint16", 2},   {"int16", 2},
    {"int32", 4},       {"int64", 8},   {"string", 8},      {"bool", 1},    {"float16", 2},  {"float64", 8},
    {"uint32", 4},      {"uint64", 8},  {"complex64"},      {"complex128"}, {"bfloat16", 2}, {"float8e4m3fn"},
    {"float8e4m3fnuz"}, {"float8e5m2"}, {"float8e5m2fnuz"}, {"uint4", 1},   {"int4", 1},     {"float4e2m1"},
    {"float8e8m0"},     {"uint2", 1},   {"int2", 1},
});

// Leaves room to multiply by an element size and to add a few such sizes.
constexpr std::int64_t kMaxElements = std::int64_t{1} << 48;

}  // namespace

std::size_t element_size(DType type) {
  if (type == DType::sequence) return 1;
  const auto code = static_cast<std::size_t>(type);
  return code < kTypes.size() ? kTypes[code].size : 0;
}

std::string dtype_name(DType type) {
  if (type == DType::sequence) return "sequence";
  const auto code = static_cast<std::size_t>(type);
  return code < kTypes.size() ? std::string(kTypes[code].name) : text("type ", code);
}

std::int64_t element_count(std::span<const std::int64_t> shape) {
  std::int64_t nonzero_product = 1;
  bool empty = false;
  for (const std::int64_t dim : shape) {
    if (dim < 0) fail("the shape ", Shape(shape.begin(), shape.end()), " has a negative dimension");
    empty |= dim == 0;
    if (__builtin_mul_overflow(nonzero_product, std::max<std::int64_t>(dim, 1), &nonzero_product) ||
        nonzero_product > kMaxElements) {
      fail("the shape ", Shape(shape.begin(), shape.end()), " has too many elements");
    }
  }
  return empty ? 0 : nonzero_product;
}

Shape dense_strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (std::size_t i = shape.size(); i-- > 1;) strides[i - 1] = strides[i] * shape[i];
  return strides;
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  const std::size_t skipped = result.size() - shorter.size();
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    std::int64_t& dim = result[skipped + i];
    if (dim == 1) dim = shorter[i];
    require(dim == shorter[i] || shorter[i] == 1, "the shapes ", a, " and ", b, " do not broadcast");
  }
  return result;
}

Shape broadcast_strides(const Shape& from, const Shape& to) {
  require(broadcast_shapes(from, to) == to, "the shape ", from, " does not broadcast to ", to);
  const Shape dense = dense_strides(from);
  Shape strides(to.size(), 0);
  for (std::size_t i = 0; i < from.size(); ++i) {
    if (from[i] != 1) strides[to.size() - from.size() + i] = dense[i];
  }
  return strides;
}

std::int64_t normalize_axis(std::int64_t axis, std::int64_t rank) {
  require(axis >= -rank && axis < rank, "axis ", axis, " is out of range for rank ", rank);
  return axis < 0 ? axis + rank : axis;
}

std::string TensorType::describe() const {
  return dtype == DType::sequence ? "a sequence" : text(dtype_name(dtype), shape);
}

}  // namespace nnpa
