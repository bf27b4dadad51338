#include "nnpa/runtime/studies/difference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace nnpa {

void Difference::add(std::span<const double> got, std::span<const double> want) {
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (std::isfinite(got[i]) && std::isfinite(want[i])) {
      const long double a = got[i], b = want[i];
      error_squared_ += (a - b) * (a - b);
      got_squared_ += a * a;
      want_squared_ += b * b;
      product_ += a * b;
      max_absolute_ = std::max(max_absolute_, std::abs(got[i] - want[i]));
    } else if (got[i] != want[i] && !(std::isnan(got[i]) && std::isnan(want[i]))) {
      add_mismatch();
    }
  }
}

void Difference::add_mismatch() { max_absolute_ = std::numeric_limits<double>::infinity(); }

double Difference::relative_l2() const {
  if (max_absolute_ == 0) return 0;
  if (std::isinf(max_absolute_) || want_squared_ == 0) return std::numeric_limits<double>::infinity();
  return static_cast<double>(std::sqrt(error_squared_ / want_squared_));
}

double Difference::cosine() const {
  if (max_absolute_ == 0) return 1;
  if (std::isinf(max_absolute_) || got_squared_ == 0 || want_squared_ == 0) return 0;
  return static_cast<double>(product_ / std::sqrt(got_squared_ * want_squared_));
}

}  // namespace nnpa
