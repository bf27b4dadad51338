// Measures how far computed values are from a reference.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "nnpa/runtime/graph/tensor.hpp"

namespace nnpa {

/// Integers that are equal where the elements are. The tensor holds integers or strings.
std::vector<std::int64_t> discrete_values(const Tensor& tensor);

/// Whether a NaN or an infinity faces anything but its like.
bool is_non_finite_mismatch(double got, double want);

/// Sums over any number of pairs of arrays. One non-finite mismatch makes the error infinite.
class Difference {
 public:
  void add(std::span<const double> got, std::span<const double> want);
  /// For arrays that cannot be paired: makes the error infinite.
  void add_mismatch(const Shape& got, const Shape& want);

  /// |got - want| / |want|. Against a reference of zeros it is zero or infinite.
  double relative_l2() const;
  /// Of the angle between the two. 1 if both are zero.
  double cosine() const;
  bool shapes_differ() const { return !shapes_differ_.empty(); }
  double max_absolute() const { return max_absolute_; }
  /// A few words on why the relative error is infinite. They are empty if it is not.
  std::string why_infinite() const;

 private:
  // Wide enough for the square of any double.
  long double error_squared_ = 0, got_squared_ = 0, want_squared_ = 0, product_ = 0;
  double max_absolute_ = 0;
  std::uint64_t non_finite_mismatches_ = 0;
  /// The first such mismatch, in words.
  std::string shapes_differ_;
};

}  // namespace nnpa
