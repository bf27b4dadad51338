// A dense row-major array on the host.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "nnpa/runtime/graph/error.hpp"
#include "nnpa/runtime/graph/types.hpp"

namespace nnpa {

/// Copies share their elements.
class Tensor {
 public:
  /// No tensor: what stands for an optional operand that is absent.
  Tensor();
  /// Allocates; the elements start undefined.
  explicit Tensor(TensorType type);
  Tensor(const Tensor&);
  Tensor(Tensor&&) noexcept;
  Tensor& operator=(const Tensor&);
  Tensor& operator=(Tensor&&) noexcept;
  ~Tensor();

  static Tensor zeros(TensorType type);
  /// Looks at memory that the caller keeps alive.
  static Tensor borrow(TensorType type, void* data);
  /// Calls `fill` when the elements are first wanted, so weights that nothing reads are never loaded.
  /// A nonzero `identity` promises that all tensors made with it have the same elements.
  static Tensor deferred(TensorType type, std::function<void(Tensor&)> fill, std::uint64_t identity = 0);
  /// Stands for a weight whose file is missing. Reading its elements fails with `message`.
  static Tensor absent(TensorType type, std::string message);
  /// The same as `deferred`, and absent if any of the tensors that `fill` reads is.
  static Tensor derived(TensorType type, std::function<void(Tensor&)> fill, std::uint64_t identity,
                        std::span<const Tensor> sources);

  template <typename T>
  static Tensor of(Shape shape, const std::vector<T>& values) {
    Tensor tensor({dtype_of<T>(), std::move(shape)});
    require(tensor.size() == std::ssize(values), values.size(), " values do not fill the shape ",
            tensor.shape());
    std::copy(values.begin(), values.end(), tensor.data<T>());
    return tensor;
  }
  template <typename T>
  static Tensor scalar(T value) {
    return of<T>({}, {value});
  }

  /// A tensor of DType::string.
  static Tensor of_strings(Shape shape, const std::vector<std::string>& strings);

  explicit operator bool() const { return type_.dtype != DType::undefined; }
  const TensorType& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  std::int64_t rank() const { return type_.rank(); }
  std::int64_t size() const { return size_; }
  std::size_t byte_size() const { return size_ * element_size(type_.dtype); }

  const std::byte* bytes() const { return data_ != nullptr ? data_ : load(); }
  std::byte* bytes() { return data_ != nullptr ? data_ : load(); }
  /// T need only have the element's size: half types are read as std::uint16_t.
  template <typename T>
  const T* data() const {
    return reinterpret_cast<const T*>(bytes());
  }
  template <typename T>
  T* data() {
    return reinterpret_cast<T*>(bytes());
  }
  /// Fails unless T is the element type.
  template <typename T>
  std::span<const T> values() const {
    expect(dtype_of<T>());
    return {data<T>(), static_cast<std::size_t>(size_)};
  }

  /// The elements of a string tensor. Its bytes hold a 64-bit handle for each, and equal strings have equal
  /// handles, so that strings are moved and compared as numbers are. Zero is the empty string.
  std::vector<std::string> strings() const;
  /// A handle is valid while some tensor owns its string. Call this after copying handles into a tensor, to
  /// make it an owner. It does nothing for another element type.
  void own_strings();
  /// Copies the elements of a tensor of the same type and size.
  void assign(const Tensor& source);

  /// Every element converted, whatever its numeric type.
  std::vector<std::int64_t> to_ints() const;
  std::vector<double> to_doubles() const;

  /// Shares the elements.
  Tensor reshaped(Shape shape) const;
  Tensor clone() const;
  /// A tensor that alone holds these elements: this one if it does, and otherwise a clone.
  Tensor unshared() &&;
  /// The elements, for one use: a deferred tensor that is not loaded yet stays so.
  Tensor snapshot() const;
  /// Points a borrowing tensor elsewhere.
  void rebind(void* data) { data_ = static_cast<std::byte*>(data); }

  bool is_loaded() const;
  bool is_absent() const;
  /// Equal for tensors of one type and shape that are known to hold the same elements. Loads nothing.
  std::uint64_t identity() const;

 private:
  friend class Sequence;
  struct Storage;

  /// What the elements refer to: a string tensor's strings, or a sequence's tensors.
  const std::shared_ptr<void>& referents() const;
  void set_referents(std::shared_ptr<void> referents);

  Tensor(TensorType type, std::shared_ptr<Storage> storage, std::byte* data);
  std::byte* load() const;
  void expect(DType dtype) const;

  TensorType type_;
  std::int64_t size_ = 0;
  std::shared_ptr<Storage> storage_;
  std::byte* data_ = nullptr;
};

/// Calls `visit(T{})` with the C++ type of `dtype`, which is numeric and no half type.
template <typename Visit>
decltype(auto) dispatch(DType dtype, Visit&& visit) {
  switch (held_as(dtype)) {
    case DType::float32: return visit(float{});
    case DType::float64: return visit(double{});
    case DType::int8: return visit(std::int8_t{});
    case DType::int16: return visit(std::int16_t{});
    case DType::int32: return visit(std::int32_t{});
    case DType::int64: return visit(std::int64_t{});
    case DType::uint8: return visit(std::uint8_t{});
    case DType::uint16: return visit(std::uint16_t{});
    case DType::uint32: return visit(std::uint32_t{});
    case DType::uint64: return visit(std::uint64_t{});
    case DType::boolean: return visit(bool{});
    default: unsupported("the element type ", dtype_name(dtype), " is not supported here");
  }
}

/// As dispatch, for the listed types alone.
template <typename First, typename... Rest, typename Visit>
decltype(auto) dispatch_among(DType dtype, Visit&& visit) {
  if (dtype == dtype_of<First>()) return visit(First{});
  if constexpr (sizeof...(Rest) > 0) {
    return dispatch_among<Rest...>(dtype, visit);
  } else {
    unsupported("the element type ", dtype_name(dtype), " is not supported here");
  }
}

}  // namespace nnpa
