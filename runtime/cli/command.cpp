#include "nnpa/runtime/cli/command.hpp"

#include <cctype>
#include <charconv>
#include <cmath>

#include "nnpa/runtime/graph/error.hpp"
#include "nnpa/runtime/graph/option_text.hpp"

namespace nnpa::cli {

void OptionList::add(std::string name, std::string value_name, std::string help, Take take,
                     Option::Kind kind) {
  options_.push_back(
      {std::move(name), std::move(value_name), std::move(help), std::move(take), kind, heading_});
}

void OptionList::add(std::string name, std::string value_name, std::string help, std::string& value) {
  add(std::move(name), std::move(value_name), std::move(help), [&value](const std::string& word) {
    // Most likely a shell variable that is not set.
    require(!word.empty(), "the value is empty");
    value = word;
  });
}

void OptionList::add(std::string name, std::string value_name, std::string help,
                     std::vector<std::string>& values) {
  add(
      std::move(name), std::move(value_name), std::move(help),
      [&values](const std::string& word) { values.push_back(word); }, Option::Kind::repeated);
}

void OptionList::add(std::string name, std::string value_name, std::string help, int& value, int least,
                     int most) {
  add(std::move(name), std::move(value_name), std::move(help),
      [&value, least, most](const std::string& word) {
        value = static_cast<int>(parse_integer(word, least, most));
      });
}

void OptionList::flag(std::string name, std::string help, bool& value) {
  add(
      std::move(name), "", std::move(help),
      [&value](const std::string& word) {
        require(word.empty(), "it takes no value");
        value = true;
      },
      Option::Kind::flag);
}

std::int64_t parse_integer(std::string_view word, std::int64_t least, std::int64_t most) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  require(error == std::errc() && end == word.end() && value >= least && value <= most, "'", word,
          "' is not a whole number from ", least, most == INT64_MAX ? " up" : text(" to ", most));
  return value;
}

double parse_real(std::string_view word, double least, double most) {
  double value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  require(error == std::errc() && end == word.end() && std::isfinite(value), "'", word, "' is not a number");
  require(value >= least, word, " is less than ", least);
  require(value <= most, word, " is more than ", most);
  return value;
}

std::uint64_t parse_bytes(std::string_view word) {
  const double bytes = parse_size(word).value_or(0);
  require(bytes >= 1 && bytes < 0x1p63, "'", word, "' is not a size such as 512M or 4G");
  return static_cast<std::uint64_t>(bytes);
}

}  // namespace nnpa::cli
