// Element-wise loops over fp32 arrays, compiled for each instruction set.
#include "nnpa/sim/kernels/vector_math.hpp"

#include <algorithm>

#include "nnpa/sim/kernels/share.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "vector_math.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// This one must follow highway.h.
#include <hwy/contrib/math/math-inl.h>

#include "nnpa/sim/kernels/elementary-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace nnpa::kernels::HWY_NAMESPACE {
namespace {

/// y = function(a, b). A step of 0 repeats an operand's first vector, which must then be whole.
template <typename Function>
HWY_INLINE void map(const float* a, Index a_step, const float* b, Index b_step, float* y, Index count,
                    Function function) {
  const FloatTag d;
  const Index rest = count % kLanes;
  HWY_ALIGN float tail[2][kLanes];
  // The tail takes a second turn through the same loop, on copies, so that `function` is compiled once.
  for (float *target = y, *end = y + (count - rest);; target = tail[0], end = target + kLanes) {
    for (; target != end; a += a_step * kLanes, b += b_step * kLanes, target += kLanes) {
      hn::StoreU(function(hn::LoadU(d, a), hn::LoadU(d, b)), d, target);
    }
    if (rest == 0) return;
    if (end == tail[0] + kLanes) break;
    for (Index i = 0; i < kLanes; ++i) {
      tail[0][i] = a[std::min(i, rest - 1)];
      tail[1][i] = b[std::min(i, rest - 1)];
    }
    a = tail[0];
    b = tail[1];
  }
  std::copy_n(tail[0], rest, y + count - rest);
}

template <typename Function>
HWY_INLINE void map(const float* x, float* y, Index count, Function function) {
  map(x, 1, x, 1, y, count, [&](Floats a, Floats /*same*/) HWY_ATTR { return function(a); });
}

/// A long formula is one chain of operations that each wait for the last. This keeps several chains in
/// flight.
template <typename Function>
HWY_INLINE void map_long(const float* x, float* y, Index count, Function function) {
  constexpr int kChains = HWY_TARGET == HWY_SCALAR ? 1 : 4;
  const Index whole = count - count % (kChains * kLanes);
  for (Index i = 0; i < whole; i += kChains * kLanes) {
    Floats values[kChains];
#pragma GCC unroll 4
    for (int v = 0; v < kChains; ++v) values[v] = function(hn::LoadU(FloatTag(), x + i + v * kLanes));
#pragma GCC unroll 4
    for (int v = 0; v < kChains; ++v) hn::StoreU(values[v], FloatTag(), y + i + v * kLanes);
  }
  map(x + whole, y + whole, count - whole, function);
}

/// Highway's functions fuse multiply and add where the processor can. Computed in double precision, that is
/// too small a difference to outlast the rounding to fp32.
template <typename Function>
HWY_INLINE void map_widened(const float* x, float* y, Index count, Function function) {
  const hn::ScalableTag<double> wide;
  const hn::Rebind<float, decltype(wide)> narrow;
  map(x, y, count, [&](Floats v) HWY_ATTR {
    const auto of = [&](auto half)
                        HWY_ATTR { return hn::DemoteTo(narrow, function(wide, hn::PromoteTo(wide, half))); };
#if HWY_TARGET == HWY_SCALAR
    return of(v);
#else
    return hn::Combine(FloatTag(), of(hn::UpperHalf(narrow, v)), of(hn::LowerHalf(narrow, v)));
#endif
  });
}

HWY_FLATTEN void unary_loop(Unary op, const float* x, float* y, Index count) {
  switch (op) {
    case Unary::exp: return map_long(x, y, count, [](Floats v) HWY_ATTR { return exp(v); });
    case Unary::log: return map_long(x, y, count, [](Floats v) HWY_ATTR { return log(v); });
    case Unary::sqrt: return map(x, y, count, [](Floats v) HWY_ATTR { return hn::Sqrt(v); });
    case Unary::tanh: return map_long(x, y, count, [](Floats v) HWY_ATTR { return tanh(v); });
    case Unary::sigmoid: return map_long(x, y, count, [](Floats v) HWY_ATTR { return sigmoid(v); });
    case Unary::erf: return map_long(x, y, count, [](Floats v) HWY_ATTR { return erf(v); });
    case Unary::gelu_erf: return map_long(x, y, count, [](Floats v) HWY_ATTR { return gelu_erf(v); });
    case Unary::gelu_tanh: return map_long(x, y, count, [](Floats v) HWY_ATTR { return gelu_tanh(v); });
    case Unary::asin: return map_widened(x, y, count, [](auto d, auto v) HWY_ATTR { return hn::Asin(d, v); });
    case Unary::acos: return map_widened(x, y, count, [](auto d, auto v) HWY_ATTR { return hn::Acos(d, v); });
    case Unary::atan: return map_widened(x, y, count, [](auto d, auto v) HWY_ATTR { return hn::Atan(d, v); });
  }
}

void binary_loop(Binary op, const float* a, Index a_step, const float* b, Index b_step, float* y,
                 Index count) {
  HWY_ALIGN float repeated[kLanes];
  if (a_step == 0 || b_step == 0) {
    const float*& scalar = a_step == 0 ? a : b;
    hn::Store(splat(*scalar), FloatTag(), repeated);
    scalar = repeated;
  }
  const auto run = [&](auto function) HWY_ATTR { map(a, a_step, b, b_step, y, count, function); };
  switch (op) {
    case Binary::add: return run([](Floats u, Floats v) HWY_ATTR { return u + v; });
    case Binary::sub: return run([](Floats u, Floats v) HWY_ATTR { return u - v; });
    case Binary::mul: return run([](Floats u, Floats v) HWY_ATTR { return u * v; });
    case Binary::div: return run([](Floats u, Floats v) HWY_ATTR { return u / v; });
    case Binary::min:
      return run([](Floats u, Floats v) HWY_ATTR { return hn::IfThenElse(hn::Eq(v, v), at_most(u, v), v); });
    case Binary::max:
      return run([](Floats u, Floats v) HWY_ATTR { return hn::IfThenElse(hn::Eq(v, v), at_least(u, v), v); });
  }
}

HWY_INLINE Floats within(Floats x, Clamp limits) {
  return at_most(at_least(x, splat(limits.low)), splat(limits.high));
}

void clamp_loop(const float* x, Clamp limits, float* y, Index count) {
  map(x, y, count, [=](Floats v) HWY_ATTR { return within(v, limits); });
}

void affine_loop(const float* x, float scale, float shift, Clamp limits, float* y, Index count) {
  map(x, y, count, [=](Floats v) HWY_ATTR { return within(v * splat(scale) + splat(shift), limits); });
}

void leaky_relu_loop(const float* x, float slope, Clamp limits, float* y, Index count) {
  map(x, y, count, [=](Floats v) HWY_ATTR {
    return within(hn::IfThenElse(hn::Lt(v, splat(0)), v * splat(slope), v), limits);
  });
}

HWY_FLATTEN void shifted_exp_loop(const float* x, float shift, float* y, Index count) {
  // The next row comes from memory while this one computes.
  constexpr Index kPiece = 128;
  for (Index i = 0; i < count; i += kPiece) {
    for (Index ahead = count + i; ahead < count + i + kPiece; ahead += 16) {
      __builtin_prefetch(x + ahead);
      __builtin_prefetch(y + ahead, 1);
    }
    map_long(x + i, y + i, std::min(kPiece, count - i),
             [=](Floats v) HWY_ATTR { return exp(v - splat(shift)); });
  }
}

/// Element i goes to partial sum i mod 8 whatever the vector width; those are then added as a tree.
Sums sums_loop(const float* x, Index count) {
  constexpr int kPartials = 8;
  const hn::CappedTag<double, kPartials> d;
  constexpr int kWidth = hn::MaxLanes(d);
  hn::Vec<decltype(d)> value_sums[kPartials / kWidth];
  hn::Vec<decltype(d)> square_sums[kPartials / kWidth];
#pragma GCC unroll 8
  for (int v = 0; v < kPartials / kWidth; ++v) value_sums[v] = square_sums[v] = hn::Zero(d);
  Index i = 0;
  for (; i + kPartials <= count; i += kPartials) {
#pragma GCC unroll 8
    for (int v = 0; v < kPartials / kWidth; ++v) {
      const auto value = hn::PromoteTo(d, hn::LoadU(hn::Rebind<float, decltype(d)>(), x + i + v * kWidth));
      value_sums[v] = value_sums[v] + value;
      // The square is exact, so fusing changes nothing.
      square_sums[v] = hn::MulAdd(value, value, square_sums[v]);
    }
  }
  double values[kPartials];
  double squares[kPartials];
#pragma GCC unroll 8
  for (int v = 0; v < kPartials / kWidth; ++v) {
    hn::StoreU(value_sums[v], d, values + v * kWidth);
    hn::StoreU(square_sums[v], d, squares + v * kWidth);
  }
  for (int lane = 0; i < count; ++i, ++lane) {
    values[lane] += x[i];
    squares[lane] += static_cast<double>(x[i]) * x[i];
  }
  const auto tree = [](const double* p) {
    return ((p[0] + p[4]) + (p[2] + p[6])) + ((p[1] + p[5]) + (p[3] + p[7]));
  };
  return {tree(values), tree(squares)};
}

}  // namespace
}  // namespace nnpa::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnpa::kernels {

HWY_EXPORT(unary_loop);
HWY_EXPORT(binary_loop);
HWY_EXPORT(clamp_loop);
HWY_EXPORT(affine_loop);
HWY_EXPORT(leaky_relu_loop);
HWY_EXPORT(shifted_exp_loop);
HWY_EXPORT(sums_loop);

namespace {

void binary_with_steps(Binary op, const float* a, Index a_step, const float* b, Index b_step, float* y,
                       Index count) {
  share_elements(count, kCheapElements, [&](Index at, Index size) {
    HWY_DYNAMIC_DISPATCH(binary_loop)(op, a + at * a_step, a_step, b + at * b_step, b_step, y + at, size);
  });
}

}  // namespace

void unary(Unary op, const float* x, float* y, Index count) {
  share_elements(count, kCostlyElements,
                 [&](Index at, Index size) { HWY_DYNAMIC_DISPATCH(unary_loop)(op, x + at, y + at, size); });
}

void binary(Binary op, const float* a, const float* b, float* y, Index count) {
  binary_with_steps(op, a, 1, b, 1, y, count);
}

void binary(Binary op, const float* a, float b, float* y, Index count) {
  binary_with_steps(op, a, 1, &b, 0, y, count);
}

void binary(Binary op, float a, const float* b, float* y, Index count) {
  binary_with_steps(op, &a, 0, b, 1, y, count);
}

void clamp(const float* x, Clamp limits, float* y, Index count) {
  share_elements(count, kCheapElements, [&](Index at, Index size) {
    HWY_DYNAMIC_DISPATCH(clamp_loop)(x + at, limits, y + at, size);
  });
}

void affine(const float* x, float scale, float shift, Clamp limits, float* y, Index count) {
  share_elements(count, kCheapElements, [&](Index at, Index size) {
    HWY_DYNAMIC_DISPATCH(affine_loop)(x + at, scale, shift, limits, y + at, size);
  });
}

void leaky_relu(const float* x, float slope, Clamp limits, float* y, Index count) {
  share_elements(count, kCheapElements, [&](Index at, Index size) {
    HWY_DYNAMIC_DISPATCH(leaky_relu_loop)(x + at, slope, limits, y + at, size);
  });
}

void shifted_exp(const float* x, float shift, float* y, Index count) {
  share_elements(count, kCostlyElements, [&](Index at, Index size) {
    HWY_DYNAMIC_DISPATCH(shifted_exp_loop)(x + at, shift, y + at, size);
  });
}

Sums sums(const float* x, Index count) { return HWY_DYNAMIC_DISPATCH(sums_loop)(x, count); }

}  // namespace nnpa::kernels
#endif
