// Reads, checks and prints the values of settings.
#include "nnpa/sim/settings/setting_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>
#include <optional>
#include <type_traits>

#include "nnpa/sim/settings/config.hpp"

namespace nnpa::sim {
namespace {

/// In the order of the type's values.
using Choices = std::vector<std::string_view>;

Choices choices(const bool* /*tag*/) { return {"false", "true"}; }
Choices choices(const isa::Generation* /*tag*/) { return {"z16", "z17"}; }
Choices choices(const isa::CellFormat* /*tag*/) { return {"dlfloat16", "binary16"}; }
Choices choices(const isa::Accumulation* /*tag*/) { return {"fp32", "dlfloat16_chunked", "dlfloat16"}; }

template <typename T>
constexpr bool kIsNumber = std::is_same_v<T, double> || std::is_same_v<T, std::uint64_t>;

std::optional<double> parse_number(std::string_view text, bool is_whole) {
  std::string digits(text);
  std::erase(digits, '_');
  double number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc{}) return std::nullopt;
  const std::string_view unit = trim(std::string_view(digits).substr(end - digits.data()));
  if (!is_whole) return unit.empty() ? std::optional(number) : std::nullopt;
  for (const std::string_view known : {"", "KiB", "MiB", "GiB"}) {
    if (unit == known) return number == std::floor(number) ? std::optional(number) : std::nullopt;
    number *= 1024;
  }
  return std::nullopt;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t best = std::min({row[j] + 1, row[j + 1] + 1, diagonal + (letter == b[j] ? 0 : 1)});
      diagonal = row[j + 1];
      row[j + 1] = best;
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string value_text(const SettingField& field) {
  return std::visit(
      []<typename T>(const T* value) {
        if constexpr (std::is_enum_v<T>) {
          return fmt::format("\"{}\"", choices(value)[static_cast<std::size_t>(*value)]);
        } else {
          return fmt::format("{}", *value);
        }
      },
      field.value);
}

std::string range_text(const SettingField& field) {
  return std::visit(
      [&]<typename T>(const T* value) {
        if constexpr (kIsNumber<T>) {
          return fmt::format("{} to {}", field.min, field.max);
        } else {
          const Choices names = choices(value);
          return fmt::format("{} or {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
        }
      },
      field.value);
}

void assign_text(const SettingField& field, std::string_view text) {
  text = trim(text);
  if (text.size() >= 2 && text.front() == '"' && text.back() == '"') text = text.substr(1, text.size() - 2);
  const auto refuse = [&](std::string_view kind) {
    return ConfigError(fmt::format("{} must be {}{}, not '{}'", field.key, kind, range_text(field), text));
  };
  std::visit(
      [&]<typename T>(T* value) {
        if constexpr (kIsNumber<T>) {
          const std::optional<double> number = parse_number(text, std::is_integral_v<T>);
          if (!number || !(*number >= field.min && *number <= field.max)) {
            throw refuse(std::is_integral_v<T> ? "a whole number from " : "a number from ");
          }
          *value = static_cast<T>(*number);
        } else {
          const Choices names = choices(value);
          const auto chosen = std::ranges::find(names, text);
          if (chosen == names.end()) throw refuse("");
          *value = static_cast<T>(chosen - names.begin());
        }
      },
      field.value);
}

const SettingField& find_field(const std::vector<SettingField>& fields, std::string_view key) {
  for (const SettingField& field : fields) {
    if (field.key == key) return field;
  }
  // A key may also have been given without its table.
  const std::string_view start = key.substr(0, 100);
  const auto distance = [&](const SettingField& field) {
    const std::string_view last = std::string_view(field.key).substr(field.key.rfind('.') + 1);
    return std::min(edit_distance(start, field.key), 2 * edit_distance(start, last) + 1);
  };
  const auto nearest = std::ranges::min_element(fields, {}, distance);
  throw ConfigError(fmt::format("unknown setting '{}'; did you mean '{}'?", key, nearest->key));
}

}  // namespace nnpa::sim
