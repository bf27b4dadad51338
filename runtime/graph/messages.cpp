#include "nnpa/runtime/graph/messages.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace nnpa {
namespace {

/// Levenshtein's, ignoring case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[j - 1]));
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (same ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string result;
  for (std::size_t i = 0; i < parts.size(); ++i) result.append(i == 0 ? "" : separator).append(parts[i]);
  return result;
}

std::string suggestion(std::string_view word, const std::vector<std::string>& choices) {
  constexpr std::size_t kLongestCompared = 200, kMostListed = 12;
  if (choices.empty()) return "; there are none";
  const std::string* nearest = nullptr;
  std::size_t least = (word.size() / 3) + 2;
  for (const std::string& choice : choices) {
    const std::size_t distance = edit_distance(word.substr(0, kLongestCompared), choice);
    if (distance >= least || distance >= choice.size()) continue;
    least = distance;
    nearest = &choice;
  }
  if (nearest != nullptr) return text("; did you mean '", *nearest, "'?");
  std::vector<std::string> listed(choices.begin(), choices.begin() + std::min(choices.size(), kMostListed));
  if (listed.size() < choices.size()) listed.emplace_back("...");
  return text("; the choices are ", joined(listed));
}

}  // namespace nnpa
