// Softmax and layer normalisation of rows, built from the element-wise loops.
#include <algorithm>
#include <cmath>

#include "nnpa/sim/kernels/product.hpp"
#include "nnpa/sim/kernels/quantize.hpp"
#include "nnpa/sim/kernels/share.hpp"
#include "nnpa/sim/kernels/vector_math.hpp"

namespace nnpa::kernels {
namespace {

template <typename Function>
void for_each_row(Index rows, Index columns, const Function& function) {
  parallel_for(rows, divide_up(kCostlyElements, std::max<Index>(columns, 1)), [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) function(row);
  });
}

}  // namespace

void softmax(const float* x, float* y, Index rows, Index columns) {
  for_each_row(rows, columns, [&](Index row) {
    const float* in = x + row * columns;
    float* out = y + row * columns;
    shifted_exp(in, value_range(in, columns).max, out, columns);
    binary(Binary::mul, out, static_cast<float>(1 / sums(out, columns).values), out, columns);
  });
}

void log_softmax(const float* x, float* y, Index rows, Index columns) {
  for_each_row(rows, columns, [&](Index row) {
    const float* in = x + row * columns;
    float* out = y + row * columns;
    binary(Binary::sub, in, value_range(in, columns).max, out, columns);
    constexpr Index kPiece = 1024;
    float powers[kPiece];
    double total = 0;
    for (Index at = 0; at < columns; at += kPiece) {
      const Index size = std::min(kPiece, columns - at);
      unary(Unary::exp, out + at, powers, size);
      total += sums(powers, size).values;
    }
    binary(Binary::sub, out, static_cast<float>(std::log(total)), out, columns);
  });
}

void layer_norm(const float* x, float* y, Index rows, Index columns, const LayerNorm& norm) {
  const auto count = static_cast<double>(columns);
  for_each_row(rows, columns, [&](Index row) {
    const float* in = x + row * columns;
    float* out = y + row * columns;
    const auto mean = static_cast<float>(sums(in, columns).values / count);
    binary(Binary::sub, in, mean, out, columns);
    // What rounding the mean left over matters when the deviation is small beside it.
    const Sums centred = sums(out, columns);
    const double rest = centred.values / count;
    const double scale = 1 / std::sqrt(std::max(centred.squares / count - rest * rest, 0.0) + norm.epsilon);
    affine(out, static_cast<float>(scale), static_cast<float>(-rest * scale), {}, out, columns);
    if (norm.gain != nullptr) binary(Binary::mul, out, norm.gain, out, columns);
    if (norm.bias != nullptr) binary(Binary::add, out, norm.bias, out, columns);
    if (norm.mean != nullptr) norm.mean[row] = mean;
    if (norm.inverse_deviation != nullptr) norm.inverse_deviation[row] = static_cast<float>(scale);
  });
}

}  // namespace nnpa::kernels
