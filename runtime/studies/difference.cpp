#include "nnpa/runtime/studies/difference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "nnpa/runtime/graph/error.hpp"

namespace nnpa {

std::vector<std::int64_t> discrete_values(const Tensor& tensor) {
  if (tensor.dtype() != DType::string) return tensor.to_ints();
  return {tensor.data<std::int64_t>(), tensor.data<std::int64_t>() + tensor.size()};
}

bool is_non_finite_mismatch(double got, double want) {
  return !(std::isfinite(got) && std::isfinite(want)) && got != want &&
         !(std::isnan(got) && std::isnan(want));
}

void Difference::add(std::span<const double> got, std::span<const double> want) {
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (std::isfinite(got[i]) && std::isfinite(want[i])) {
      const long double a = got[i], b = want[i];
      error_squared_ += (a - b) * (a - b);
      got_squared_ += a * a;
      want_squared_ += b * b;
      product_ += a * b;
      max_absolute_ = std::max(max_absolute_, std::abs(got[i] - want[i]));
    } else if (is_non_finite_mismatch(got[i], want[i])) {
      ++non_finite_mismatches_;
      max_absolute_ = HUGE_VAL;
    }
  }
}

void Difference::add_mismatch(const Shape& got, const Shape& want) {
  if (shapes_differ_.empty())
    shapes_differ_ = text("the shapes differ, ", got, " against the reference's ", want);
  max_absolute_ = HUGE_VAL;
}

double Difference::relative_l2() const {
  if (max_absolute_ == 0) return 0;
  if (std::isinf(max_absolute_) || want_squared_ == 0) return std::numeric_limits<double>::infinity();
  return static_cast<double>(std::sqrt(error_squared_ / want_squared_));
}

std::string Difference::why_infinite() const {
  if (!std::isinf(relative_l2())) return "";
  if (!shapes_differ_.empty()) return shapes_differ_;
  if (non_finite_mismatches_ > 0) {
    return text("a NaN or an infinity differs in ", non_finite_mismatches_,
                non_finite_mismatches_ == 1 ? " place" : " places");
  }
  return want_squared_ == 0 ? text("the reference is zero, and the largest difference is ", max_absolute_)
                            : "the difference overflows";
}

double Difference::cosine() const {
  if (max_absolute_ == 0) return 1;
  if (std::isinf(max_absolute_) || got_squared_ == 0 || want_squared_ == 0) return 0;
  return static_cast<double>(product_ / std::sqrt(got_squared_ * want_squared_));
}

}  // namespace nnpa
