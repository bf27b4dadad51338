#include "nnpa/runtime/graph/error.hpp"

#include <array>
#include <charconv>

namespace nnpa::detail {

void append(std::string& text, std::string_view part) { text += part; }

void append(std::string& text, double part) {
  std::array<char, 32> digits{};
  text.append(digits.data(),
              std::to_chars(digits.begin(), digits.end(), part, std::chars_format::general, 6).ptr);
}

void append(std::string& text, const std::vector<std::int64_t>& part) {
  text += '[';
  for (std::size_t i = 0; i < part.size(); ++i) text += (i == 0 ? "" : ", ") + std::to_string(part[i]);
  text += ']';
}

}  // namespace nnpa::detail
