// Arithmetic on dense fp32 arrays.
//
// Results are within a few units in the last place, follow IEEE 754 on infinities and NaN, and have the same
// bits on every instruction set and thread count. An output may be one of the inputs, but may not overlap
// one partly. Long arrays are shared among the threads.
#pragma once

#include <cstdint>
#include <limits>

#include "nnpa/sim/kernels/parallel.hpp"

namespace nnpa::kernels {

enum class Unary : std::uint8_t { exp, log, sqrt, tanh, sigmoid, erf, gelu_erf, gelu_tanh, asin, acos, atan };

/// `min` and `max` give NaN if either operand is NaN. Of two zeros they give the first.
enum class Binary : std::uint8_t { add, sub, mul, div, min, max };

/// Limits on a value. NaN passes through; if low > high the result is high.
struct Clamp {
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();
};

void unary(Unary op, const float* x, float* y, Index count);

void binary(Binary op, const float* a, const float* b, float* y, Index count);
void binary(Binary op, const float* a, float b, float* y, Index count);
void binary(Binary op, float a, const float* b, float* y, Index count);

void clamp(const float* x, Clamp limits, float* y, Index count);

/// y = x * scale + shift, rounded after each operation, then clamped.
void affine(const float* x, float scale, float shift, Clamp limits, float* y, Index count);

/// y = x < 0 ? x * slope : x, then clamped.
void leaky_relu(const float* x, float slope, Clamp limits, float* y, Index count);

/// y = exp(x - shift).
void shifted_exp(const float* x, float shift, float* y, Index count);

struct Sums {
  double values = 0, squares = 0;
};

/// The sum of the values and of their squares, in double precision and in a fixed order, on one thread.
Sums sums(const float* x, Index count);

/// Along each row. A row that is all -inf, or holds +inf or NaN, gives NaN.
void softmax(const float* x, float* y, Index rows, Index columns);
void log_softmax(const float* x, float* y, Index rows, Index columns);

struct LayerNorm {
  /// One value a column, or null.
  const float* gain = nullptr;
  const float* bias = nullptr;
  float epsilon = 1e-5F;
  /// Optional outputs, one value a row.
  float* mean = nullptr;
  float* inverse_deviation = nullptr;
};

/// y = (x - mean) / sqrt(variance + epsilon) * gain + bias along each row.
void layer_norm(const float* x, float* y, Index rows, Index columns, const LayerNorm& norm);

}  // namespace nnpa::kernels
