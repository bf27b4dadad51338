#include "nnpa/runtime/graph/shape_information.hpp"

#include <algorithm>
#include <charconv>

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/option_text.hpp"

namespace nnpa {
namespace {

constexpr std::int64_t kEveryInput = -1, kOpenDimension = -1;

struct ShapeEntry {
  std::int64_t first = 0, last = 0;
  Shape sizes;
};

std::optional<std::int64_t> whole_number(std::string_view word) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
  return error == std::errc() && end == word.end() ? std::optional(number) : std::nullopt;
}

ShapeEntry read_shape_entry(const std::string& entry) {
  const std::vector<std::string> parts = split_list(entry, ":");
  require(parts.size() == 2 && !parts[1].empty(), "'", entry, "' is not of the form 0:1x3x-1x-1");
  const std::string& inputs = parts[0];
  const std::size_t dash = inputs.find('-', 1);
  const auto first = whole_number(inputs.substr(0, dash));
  const auto last = dash == std::string::npos ? first : whole_number(inputs.substr(dash + 1));
  require(first && last && *first <= *last && *first >= (dash == std::string::npos ? kEveryInput : 0), "'",
          inputs, "' is not an input's index, a range such as 0-2, or -1 for all inputs");
  ShapeEntry result{*first, *last};
  for (const std::string& word : split_list(parts[1], "x")) {
    const std::int64_t size = whole_number(word).value_or(0);
    require(size > 0 || size == kOpenDimension, "'", word, "' in '", entry,
            "' is not a positive size, or -1 for an open one");
    result.sizes.push_back(size);
  }
  return result;
}

std::vector<ShapeEntry> read_shape_entries(std::string_view spelling) {
  std::vector<ShapeEntry> entries;
  std::ranges::transform(split_list(spelling), std::back_inserter(entries), read_shape_entry);
  return entries;
}

/// As in the compiler, sizes beyond the input's rank are ignored, so that one entry can serve all inputs.
void replace_outer_dimensions(ValueInfo& input, const Shape& sizes) {
  for (std::size_t i = 0; input.shape && i < std::min(sizes.size(), input.shape->size()); ++i) {
    Dimension& dim = (*input.shape)[i];
    require(dim.size < 0 || sizes[i] == kOpenDimension || sizes[i] == dim.size, "the input '", input.name,
            "' is ", input.describe(), ", so its dimension ", i, " cannot be ", sizes[i]);
    dim.size = sizes[i];
    if (dim.size != kOpenDimension) dim.symbol.clear();
  }
}

}  // namespace

void check_shape_information(std::string_view spelling) { read_shape_entries(spelling); }

std::vector<ValueInfo> with_shape_information(std::vector<ValueInfo> inputs, std::string_view spelling) {
  at_place("--shapeInformation", [&] {
    const std::vector<ShapeEntry> entries = read_shape_entries(spelling);
    std::int64_t index = 0;
    for (ValueInfo& input : inputs) {
      if (input.has_default) continue;
      auto entry = std::ranges::find_if(
          entries, [&](const ShapeEntry& each) { return each.first <= index && index <= each.last; });
      if (entry == entries.end()) entry = std::ranges::find(entries, kEveryInput, &ShapeEntry::first);
      if (entry != entries.end()) replace_outer_dimensions(input, entry->sizes);
      ++index;
    }
    for (const ShapeEntry& entry : entries) {
      require(entry.last < index, "the model has no input ", entry.last, "; it has ", index,
              ", counted from 0");
    }
  });
  return inputs;
}

}  // namespace nnpa
