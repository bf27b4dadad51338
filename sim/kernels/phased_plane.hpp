// Windows that slide over one plane: depthwise convolution and pooling. The plane is padded and split by
// stride into phases, after which every tap is a constant offset, and all the windows are one long vector
// loop however narrow the rows are.
#pragma once

#include <span>
#include <vector>

#include "nnpa/sim/kernels/convolution.hpp"

namespace nnpa::kernels {

/// Working memory for one thread, to be used for plane after plane. Taps are taken in row-major order.
class PhasedPlane {
 public:
  /// False if strides or dilations would make the phases much larger than the work.
  static bool suits(const ConvAxis& height, const ConvAxis& width);
  /// How many planes are worth handing to another thread.
  static Index grain(const ConvAxis& height, const ConvAxis& width);

  /// What `means` takes, from `divisor(output row, output column)`.
  static std::vector<double> divisors(const ConvAxis& height, const ConvAxis& width,
                                      FunctionRef<Index(Index, Index)> divisor);

  PhasedPlane(const ConvAxis& height, const ConvAxis& width, float padding);

  void load(const float* plane);

  /// The caller may change the results before they are stored. Some between their rows mean nothing.
  std::span<float> weighted_sums(const float* weights, float bias, Clamp limits);
  /// NaN is ignored, and of equal values the first wins.
  void maxima();
  /// Sums in double precision, each divided by its divisor.
  void means(std::span<const double> divisors);

  /// Writes the results as a dense plane.
  void store(float* plane) const;

 private:
  /// The part of a phase that holds input, and where that starts in the plane.
  struct Fill {
    Index source, target, rows, columns;
  };

  std::span<float> results() { return std::span(results_).first(count_); }

  ConvAxis height_, width_;
  Index pitch_, count_;
  std::vector<Index> offsets_;
  std::vector<Fill> fills_;
  std::vector<float> phases_, results_;
};

}  // namespace nnpa::kernels
