#include "nnpa/runtime/studies/output_error.hpp"

#include <cmath>

#include "nnpa/runtime/studies/difference.hpp"

namespace nnpa {
namespace {

OutputCheck::Measure measure_for(DType dtype) {
  return is_float(dtype) || dtype == DType::int8 || dtype == DType::uint8 ? OutputCheck::Measure::relative_l2
                                                                          : OutputCheck::Measure::mismatches;
}

OutputCheck count_mismatches(const std::vector<std::int64_t>& got, const std::vector<std::int64_t>& want) {
  OutputCheck check{.measure = OutputCheck::Measure::mismatches};
  std::size_t wrong = 0, nonzero = 0;
  for (std::size_t i = 0; i < want.size(); ++i) {
    wrong += got[i] != want[i] ? 1 : 0;
    nonzero += want[i] != 0 ? 1 : 0;
  }
  if (wrong == 0) return check;
  // As a share of all the elements, losing every one of a few detections would look harmless.
  check.error = static_cast<double>(wrong) / static_cast<double>(std::max(wrong, nonzero));
  check.remark = text(wrong, " of ", want.size(), wrong == 1 ? " differs" : " differ");
  return check;
}

/// Of the places where `got` is wrong, the share where `other` is wrong too. None if there are no such
/// places.
template <typename T, typename IsWrong>
std::optional<double> share_of_places(const std::vector<T>& other, const std::vector<T>& got,
                                      const std::vector<T>& want, IsWrong is_wrong) {
  double places = 0, shared = 0;
  for (std::size_t i = 0; i < want.size(); ++i) {
    if (!is_wrong(got[i], want[i])) continue;
    ++places;
    shared += is_wrong(other[i], want[i]) ? 1 : 0;
  }
  return places > 0 ? std::optional(shared / places) : std::nullopt;
}

/// Projects the error of `other` onto that of `got`. Unlike norms, projections add up.
double projected_share(const std::vector<double>& other, const std::vector<double>& got,
                       const std::vector<double>& want) {
  long double product = 0, square = 0;
  for (std::size_t i = 0; i < want.size(); ++i) {
    if (!std::isfinite(want[i])) continue;
    const long double exact = want[i], error = got[i] - exact;
    product += error * (std::isfinite(other[i]) ? other[i] - exact : error);
    square += error * error;
  }
  return std::clamp(static_cast<double>(product / square), 0.0, 1.0);
}

}  // namespace

OutputCheck measure_error(const Tensor& got, const Tensor& want) {
  const OutputCheck::Measure measure = measure_for(want.dtype());
  if (got.type() != want.type()) {
    return {.measure = measure,
            .error = HUGE_VAL,
            .remark = text("it is ", got.type().describe(), ", not ", want.type().describe())};
  }
  if (measure == OutputCheck::Measure::mismatches)
    return count_mismatches(discrete_values(got), discrete_values(want));
  Difference difference;
  difference.add(got.to_doubles(), want.to_doubles());
  return {.error = difference.relative_l2(), .remark = difference.why_infinite()};
}

double share_of_error(const Tensor& other, const Tensor& got, const Tensor& want) {
  if (other.type() != want.type()) return 1;
  if (got.type() != want.type()) return 0;
  if (measure_for(want.dtype()) == OutputCheck::Measure::mismatches)
    return share_of_places(discrete_values(other), discrete_values(got), discrete_values(want),
                           std::not_equal_to())
        .value_or(0);
  const std::vector<double> others = other.to_doubles(), gots = got.to_doubles(), wants = want.to_doubles();
  const std::optional<double> share = share_of_places(others, gots, wants, is_non_finite_mismatch);
  return share ? *share : projected_share(others, gots, wants);
}

}  // namespace nnpa
