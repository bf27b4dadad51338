// Reads what a sweep varies.
#include <charconv>
#include <cmath>
#include <set>

#include "nnpa/runtime/graph/error.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/studies/sweep.hpp"
#include "nnpa/runtime/studies/sweep_numbers.hpp"
#include "nnpa/traces/formats/trace_file.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa {
namespace {

constexpr std::size_t kMaxAxisValues = 100'000;

/// Twelve digits, so that steps of 0.1 give 0.3.
std::string range_value(double value) {
  std::array<char, 32> digits{};
  const char* end = std::to_chars(digits.begin(), digits.end(), value, std::chars_format::general, 12).ptr;
  return traces::json_number(value == std::trunc(value) ? value : *parse_figure({digits.data(), end}));
}

std::optional<double> seconds_in(std::string_view word) {
  try {
    return traces::to_seconds(traces::parse_time(word));
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

/// An item that is not a range stands for itself.
std::vector<std::string> expand_range(const std::string& item) {
  const std::vector<std::string> parts = split_list(item, ":");
  if (parts.size() < 2) return {item};
  const bool is_time = parts[1].ends_with('s');
  const auto parse = is_time ? seconds_in : parse_size;
  const auto first = parse(parts[0]), last = parse(parts[1]);
  if (!first || !last) return {item};
  const std::string_view increment = parts.size() > 2 ? std::string_view(parts[2]) : "1";
  const bool geometric = increment.starts_with('x');
  const double step = (geometric ? parse_figure(increment.substr(1)) : parse(increment)).value_or(0);
  require(parts.size() <= 3 && *first <= *last && (geometric ? step > 1 && *first > 0 : step > 0),
          "the range '", item, "' must rise, as in 1:8, 16:128:16 or 1:256:x2");
  std::vector<std::string> values;
  for (int i = 0;; ++i) {
    const double value = geometric ? *first * std::pow(step, i) : *first + step * i;
    if (value > *last + 1e-12 * std::abs(*last)) return values;
    require(values.size() < kMaxAxisValues, "the range '", item, "' has more than ", kMaxAxisValues,
            " values");
    values.push_back(range_value(is_time ? value * 1e3 : value) + (is_time ? "ms" : ""));
  }
}

}  // namespace

SweepAxis parse_sweep_axis(std::string_view argument) {
  const std::size_t equals = argument.find('=');
  require(equals != std::string_view::npos && equals > 0, "cannot vary '", argument, "': write KEY=A,B,C");
  SweepAxis axis{std::string(argument.substr(0, equals))};
  std::set<std::string> seen;
  for (const std::string& item : split_list(argument.substr(equals + 1))) {
    require(!item.empty(), "cannot vary '", argument, "': a value is empty");
    for (std::string& value : expand_range(item)) {
      if (seen.insert(value).second) axis.values.push_back(std::move(value));
    }
  }
  return axis;
}

}  // namespace nnpa
