#include "nnpa/runtime/data/cell_numbers.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <string>

namespace nnpa {
namespace {

bool is_word(std::string_view cell, std::string_view word) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return std::ranges::equal(cell, word, {}, lower, lower);
}

bool take_prefix(std::string_view& rest, std::initializer_list<std::string_view> prefixes) {
  const auto* found =
      std::ranges::find_if(prefixes, [&](std::string_view prefix) { return rest.starts_with(prefix); });
  if (found != prefixes.end()) rest.remove_prefix(found->size());
  return found != prefixes.end();
}

bool take_suffix(std::string_view& rest, std::initializer_list<std::string_view> suffixes) {
  const auto* found =
      std::ranges::find_if(suffixes, [&](std::string_view suffix) { return rest.ends_with(suffix); });
  if (found != suffixes.end()) rest.remove_suffix(found->size());
  return found != suffixes.end();
}

std::string_view take_digits(std::string_view& rest) {
  const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
  rest.remove_prefix(digits.size());
  return digits;
}

// The cell as from_chars reads numbers. It is empty if its marks are in the wrong places.
std::string plain_spelling(std::string_view cell, char decimal_mark) {
  if (is_word(cell, "true") || is_word(cell, "false")) return is_word(cell, "true") ? "1" : "0";
  const std::string_view other_mark = decimal_mark == '.' ? "," : ".";
  const std::string_view currency = currency_of(cell);
  int minuses = cell.starts_with('(') && cell.ends_with(')') ? 1 : 0;
  if (minuses != 0) cell = cell.substr(1, cell.size() - 2);
  // A sign and a currency may stand on either side, in either order.
  for (bool has_currency = currency.empty();;) {
    if (take_prefix(cell, {"-", "\u2212"}) || take_suffix(cell, {"-"})) {
      ++minuses;
    } else if (!has_currency && (take_prefix(cell, {currency}) || take_suffix(cell, {currency}))) {
      has_currency = true;
    } else if (!take_prefix(cell, {" ", "\u00A0"}) && !take_suffix(cell, {" ", "\u00A0"})) {
      break;
    }
  }
  if (minuses > 1) return "";
  std::string plain = minuses != 0 ? "-" : "";
  if (minuses == 0) take_prefix(cell, {"+"});
  if (cell.starts_with('-')) return "";
  const std::string_view leading = take_digits(cell);
  plain += leading;
  // A number with an exponent has no thousands, so the point in 8.982e-06 is never one's mark.
  const bool may_group = !leading.empty() && leading.size() <= 3 && leading[0] != '0' &&
                         cell.find_first_of("eE") == std::string_view::npos;
  while (may_group && take_prefix(cell, {other_mark, " ", "'", "\u00A0", "\u202F", "\u2019"})) {
    const std::string_view group = take_digits(cell);
    if (group.size() != 3) return "";
    plain += group;
  }
  if (cell.find(other_mark) != std::string_view::npos) return "";
  std::ranges::replace_copy(cell, std::back_inserter(plain), decimal_mark, '.');
  return plain;
}

template <typename T>
std::optional<T> parse_whole(std::string_view plain) {
  T number{};
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), number);
  return error == std::errc() && end == plain.data() + plain.size() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::string_view currency_of(std::string_view cell) {
  for (const std::string_view sign : {"$", "\u20AC", "\u00A3", "\u00A5", "\u20B9"}) {
    if (cell.find(sign) != std::string_view::npos) return sign;
  }
  return {};
}

bool is_missing(std::string_view cell) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"", "NA", "N/A", "#N/A", "NaN", "NULL", "<NA>"},
      [&](std::string_view word) { return is_word(cell, word); });
}

std::optional<double> cell_real(std::string_view cell, char decimal_mark) {
  return is_missing(cell) ? NAN : parse_whole<double>(plain_spelling(cell, decimal_mark));
}

std::optional<std::int64_t> cell_integer(std::string_view cell, char decimal_mark) {
  const std::string plain = plain_spelling(cell, decimal_mark);
  if (const auto exact = parse_whole<std::int64_t>(plain)) return exact;
  // A spreadsheet shows a number of twelve digits or more as 1.23457E+11, and saves what it shows.
  const double limit = plain.find_first_of("eE") != std::string::npos ? 1e11 : 0x1p53;
  const std::optional<double> real = parse_whole<double>(plain);
  if (!real || !(std::abs(*real) < limit) || std::trunc(*real) != *real) return std::nullopt;
  return static_cast<std::int64_t>(*real);
}

bool is_number(std::string_view cell) {
  return !is_missing(cell) && (cell_real(cell, '.') || cell_real(cell, ','));
}

}  // namespace nnpa
