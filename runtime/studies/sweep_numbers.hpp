// Reads the numbers among a sweep's values and rows.
#pragma once

#include <charconv>
#include <cmath>
#include <optional>
#include <string_view>

namespace nnpa {

/// Nothing unless all of `text` is one finite number.
inline std::optional<double> parse_figure(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

}  // namespace nnpa
