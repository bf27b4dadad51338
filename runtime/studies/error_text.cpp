#include "nnpa/runtime/studies/error_text.hpp"

#include <fmt/format.h>

#include <cmath>

namespace nnpa {

std::string format_error(double error) {
  if (std::isinf(error)) return "infinite";
  // A NaN's sign means nothing, and differs from one processor to another.
  if (std::isnan(error)) return "nan%";
  // Three digits would turn 1200% into 1.2e+03%.
  const double percent = 100 * error;
  return percent >= 999.5 && percent < 1e6 ? fmt::format("{}%", std::lround(percent))
                                           : fmt::format("{:.3g}%", percent);
}

}  // namespace nnpa
