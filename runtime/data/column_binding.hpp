// Decides which columns of a table go to which input.
#pragma once

#include <functional>

#include "nnpa/runtime/data/inputs.hpp"

namespace nnpa {

struct ColumnBinding {
  const ValueInfo* input = nullptr;
  std::vector<std::size_t> columns;
};

struct Headings {
  /// One for each column; it may be empty.
  std::vector<std::string> names;
  /// Whether a column has words and no numbers.
  std::function<bool(std::size_t)> holds_text;
};

/// Equal for a column and an input that go together: it ignores case, and counts all punctuation as the
/// underscore that exporters put in its place.
std::string name_key(std::string_view name);

/// By add_table's rules, or for `only_input` alone if that is not empty.
std::vector<ColumnBinding> bind_columns(const Model& model, const Inputs& given, const Headings& headings,
                                        const std::string& only_input, Notes& notes);

/// Sets vectors of one type side by side, in the input's shape.
Tensor join_columns(const ValueInfo& input, const std::vector<Tensor>& columns);

}  // namespace nnpa
