// Measures how far computed values are from a reference.
#pragma once

#include <cstdint>
#include <span>

namespace nnpa {

/// Sums over any number of pairs of arrays. Equal infinities agree, and so do two NaNs; any other pair with a
/// value that is not finite makes the error infinite.
class Difference {
 public:
  void add(std::span<const double> got, std::span<const double> want);
  /// For arrays that cannot be paired: makes the error infinite.
  void add_mismatch();

  /// |got - want| / |want|. Against a reference of zeros it is zero or infinite.
  double relative_l2() const;
  /// Of the angle between the two. 1 if both are zero.
  double cosine() const;
  double max_absolute() const { return max_absolute_; }

 private:
  // Wide enough for the square of any double.
  long double error_squared_ = 0, got_squared_ = 0, want_squared_ = 0, product_ = 0;
  double max_absolute_ = 0;
};

}  // namespace nnpa
