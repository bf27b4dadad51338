#include "nnpa/runtime/cli/value_summary.hpp"

#include <cmath>
#include <set>

#include "nnpa/runtime/cli/table.hpp"
#include "nnpa/runtime/graph/messages.hpp"

namespace nnpa::cli {
namespace {

constexpr std::int64_t kValuesShown = 4;

/// Looks at some of a tensor's elements in place.
Tensor piece_of(const Tensor& tensor, std::int64_t start, std::int64_t most) {
  auto* first = const_cast<std::byte*>(tensor.bytes()) + (start * element_size(tensor.dtype()));
  return Tensor::borrow({tensor.dtype(), {std::min(most, tensor.size() - start)}}, first);
}

/// An integer keeps all its digits, which a double might not hold.
std::string format_element(const Tensor& tensor, std::int64_t index) {
  const Tensor element = piece_of(tensor, index, 1);
  if (is_float(tensor.dtype())) return format_number(element.to_doubles()[0]);
  return tensor.dtype() == DType::uint64 ? text(element.data<std::uint64_t>()[0])
                                         : text(element.to_ints()[0]);
}

/// Where a tensor's least and greatest numbers first stand. NaN is no number, and an infinity is one.
struct Extremes {
  std::int64_t least = -1, most = -1;
  std::int64_t not_numbers = 0, infinities = 0;
};

Extremes find_extremes(const Tensor& tensor) {
  Extremes found;
  if (!is_float(tensor.dtype())) {
    dispatch(tensor.dtype(), [&]<typename T>(T /*tag*/) {
      const std::span<const T> values = tensor.values<T>();
      found.least = std::ranges::min_element(values) - values.begin();
      found.most = std::ranges::max_element(values) - values.begin();
    });
    return found;
  }
  // In pieces, so that a large output needs no copy of twice its size.
  constexpr std::int64_t kPiece = 1 << 16;
  double least = 0, most = 0;
  for (std::int64_t index = 0; index < tensor.size();) {
    for (const double value : piece_of(tensor, index, kPiece).to_doubles()) {
      if (std::isnan(value)) {
        ++found.not_numbers;
      } else {
        if (found.least < 0 || value < least) least = value, found.least = index;
        if (found.most < 0 || value > most) most = value, found.most = index;
        found.infinities += std::isinf(value) ? 1 : 0;
      }
      ++index;
    }
  }
  return found;
}

std::vector<std::string> count_non_finite(const Tensor& tensor, const Extremes& found) {
  if (found.not_numbers == tensor.size()) return {"all NaN"};
  std::vector<std::string> counts;
  if (found.infinities > 0) counts.push_back(text(found.infinities, " infinite"));
  if (found.not_numbers > 0) counts.push_back(text(found.not_numbers, " NaN"));
  return counts;
}

std::string summarize_strings(const Tensor& tensor) {
  constexpr std::size_t kLongestShown = 40;
  const std::vector<std::string> words = tensor.strings();
  std::vector<std::string> first;
  for (const std::string& word : std::span(words).first(std::min(tensor.size(), kValuesShown)))
    first.push_back(text("'", word.substr(0, kLongestShown), word.size() > kLongestShown ? "...'" : "'"));
  if (tensor.size() <= kValuesShown) return joined(first, " ");
  return text(joined(first, " "), " ...  ", std::set(words.begin(), words.end()).size(), " distinct");
}

std::string summarize_tensor(const Tensor& tensor) {
  if (tensor.dtype() == DType::string) return summarize_strings(tensor);
  std::vector<std::string> first;
  for (std::int64_t i = 0; i < std::min(tensor.size(), kValuesShown); ++i)
    first.push_back(format_element(tensor, i));
  if (tensor.size() <= kValuesShown) return joined(first, " ");
  const Extremes found = find_extremes(tensor);
  std::vector<std::string> facts = count_non_finite(tensor, found);
  if (found.most >= 0) {
    facts.insert(facts.begin(), text("min ", format_element(tensor, found.least), ", max ",
                                     format_element(tensor, found.most), " at ", found.most));
  }
  return text(joined(first, " "), " ...  ", joined(facts));
}

std::string summarize_maps(const Tensor& rows, const std::vector<std::string>& keys) {
  std::vector<std::string> pairs;
  for (std::int64_t i = 0; i < std::min<std::int64_t>(std::ssize(keys), kValuesShown); ++i)
    pairs.push_back(text(keys[i], ": ", format_element(rows, i)));
  const bool shows_all = std::ssize(pairs) == rows.size();
  if (pairs.size() < keys.size()) pairs.emplace_back("...");
  const std::string counts = shows_all ? "" : joined(count_non_finite(rows, find_extremes(rows)));
  return text("{", joined(pairs), "}", rows.size() > std::ssize(keys) ? " ..." : "",
              counts.empty() ? "" : "  ", counts);
}

}  // namespace

std::string summarize_values(const Output& output) {
  if (output.tensor.size() == 0) return "empty";
  return output.map_keys.empty() ? summarize_tensor(output.tensor)
                                 : summarize_maps(output.tensor, output.map_keys);
}

}  // namespace nnpa::cli
