#include "nnpa/runtime/passes/symbols/dim.hpp"

#include <algorithm>
#include <iterator>
#include <set>

namespace nnpa::passes {

Dim Dim::unknown(Strings causes) {
  Dim dim;
  dim.factors_.push_back(std::make_shared<const Strings>(std::move(causes)));
  return dim;
}

Strings Dim::causes() const {
  std::set<std::string> names;
  for (const auto& factor : factors_) names.insert(factor->begin(), factor->end());
  return {names.begin(), names.end()};
}

Dim Dim::operator*(const Dim& other) const {
  Dim result;
  std::ranges::merge(factors_, other.factors_, std::back_inserter(result.factors_));
  // Repeated squaring would otherwise double the list at each node.
  constexpr std::size_t kMostFactors = 64;
  return result.factors_.size() > kMostFactors ? result.derived() : result;
}

Dim Dim::operator/(const Dim& divisor) const {
  if (!std::ranges::includes(factors_, divisor.factors_)) return (*this * divisor).derived();
  Dim result;
  std::ranges::set_difference(factors_, divisor.factors_, std::back_inserter(result.factors_));
  return result;
}

Dim product(std::span<const Dim> dims) {
  Dim result;
  for (const Dim& dim : dims) {
    if (!dim.is_static()) result = result * dim;
  }
  return result;
}

}  // namespace nnpa::passes
