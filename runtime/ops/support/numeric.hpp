// Scalar arithmetic that is defined for every input, and dispatch over families of element types.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "nnpa/runtime/graph/tensor.hpp"

namespace nnpa::ops {

template <typename Visit>
decltype(auto) dispatch_float(DType dtype, Visit&& visit) {
  return dispatch_among<float, double>(dtype, visit);
}

template <typename Visit>
decltype(auto) dispatch_integer(DType dtype, Visit&& visit) {
  return dispatch_among<std::int64_t, std::int32_t, std::int16_t, std::int8_t, std::uint64_t, std::uint32_t,
                        std::uint16_t, std::uint8_t>(dtype, visit);
}

template <typename Visit>
decltype(auto) dispatch_number(DType dtype, Visit&& visit) {
  return is_float(dtype) ? dispatch_float(dtype, visit) : dispatch_integer(dtype, visit);
}

/// Visits the unsigned type of this many bytes.
template <typename Visit>
decltype(auto) dispatch_size(std::size_t bytes, Visit&& visit) {
  switch (bytes) {
    case 1: return visit(std::uint8_t{});
    case 2: return visit(std::uint16_t{});
    case 4: return visit(std::uint32_t{});
    default: return visit(std::uint64_t{});
  }
}

/// Kernels read and write bool as a byte.
constexpr DType bool_as_byte(DType dtype) { return dtype == DType::boolean ? DType::uint8 : dtype; }

/// The type in which T's sums and products wrap around instead of overflowing.
template <typename T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;

template <typename T>
constexpr bool is_nan(T x) {
  if constexpr (std::is_floating_point_v<T>) return __builtin_isnan(x);
  return false;
}

template <typename T>
constexpr bool is_negative(T x) {
  if constexpr (std::is_signed_v<T>) return x < 0;
  return false;
}

template <typename T>
constexpr T negated(T x) {
  return static_cast<T>(-static_cast<Wrapping<T>>(x));
}

template <typename T>
T magnitude(T x) {
  if constexpr (std::is_floating_point_v<T>) return std::abs(x);
  return is_negative(x) ? negated(x) : x;
}

struct Plus {
  template <typename T>
  T operator()(T a, T b) const {
    return static_cast<T>(static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b));
  }
};

struct Minus {
  template <typename T>
  T operator()(T a, T b) const {
    return static_cast<T>(static_cast<Wrapping<T>>(a) - static_cast<Wrapping<T>>(b));
  }
};

struct Times {
  template <typename T>
  T operator()(T a, T b) const {
    return static_cast<T>(static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b));
  }
};

/// NaN wins.
struct Larger {
  template <typename T>
  T operator()(T a, T b) const {
    const T larger = b > a ? b : a;
    return is_nan(b) ? b : larger;
  }
};

/// NaN wins.
struct Smaller {
  template <typename T>
  T operator()(T a, T b) const {
    const T smaller = b < a ? b : a;
    return is_nan(b) ? b : smaller;
  }
};

/// static_cast, except that a float beyond an integer type's range saturates and NaN gives zero.
template <typename To, typename From>
constexpr To convert_number(From x) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    using Limits = std::numeric_limits<To>;
    if (is_nan(x)) return 0;
    if (x >= static_cast<From>(Limits::max())) return Limits::max();
    if (x <= static_cast<From>(Limits::min())) return Limits::min();
  }
  return static_cast<To>(x);
}

}  // namespace nnpa::ops
