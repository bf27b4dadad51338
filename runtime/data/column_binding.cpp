#include "nnpa/runtime/data/column_binding.hpp"

#include <numeric>
#include <unordered_map>

#include "nnpa/runtime/data/tables.hpp"
#include "nnpa/runtime/data/unicode.hpp"
#include "nnpa/runtime/graph/graph.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/passes/folding.hpp"

namespace nnpa {
namespace {

using Columns = std::vector<std::size_t>;

/// The sizes after the first axis, unless one is open.
std::optional<Shape> row_shape(const ValueInfo& input) {
  if (!input.shape || input.shape->empty()) return std::nullopt;
  Shape shape;
  for (const Dimension& dim : std::span(*input.shape).subspan(1)) {
    if (dim.size < 0) return std::nullopt;
    shape.push_back(dim.size);
  }
  return shape;
}

/// How many columns the input takes, unless any number will do.
std::optional<std::size_t> width_of(const ValueInfo& input) {
  const std::optional<Shape> shape = row_shape(input);
  return shape ? std::optional<std::size_t>(element_count(*shape)) : std::nullopt;
}

class Binder {
 public:
  explicit Binder(const Headings& headings) : headings_(headings), is_taken_(headings.names.size()) {
    for (std::size_t column = 0; column < headings.names.size(); ++column)
      by_key_[name_key(headings.names[column])].push_back(column);
  }

  bool bind_by_name(const ValueInfo& input) {
    const auto found = by_key_.find(name_key(input.name));
    if (width_of(input).value_or(1) != 1 || found == by_key_.end()) return false;
    Columns alike = found->second;
    const auto differs = [&](std::size_t column) { return headings_.names[column] != input.name; };
    if (!std::ranges::all_of(alike, differs)) std::erase_if(alike, differs);
    require(alike.size() == 1, "the columns ", listed(alike), " all have the name of the input '", input.name,
            "'");
    take(input, alike);
    return true;
  }

  void fill(const ValueInfo& input) {
    Columns columns = free_columns();
    const std::optional<std::size_t> width = width_of(input);
    // Where there are columns to spare, those that are plainly no features go before the last ones do.
    const auto spare = [&](const auto& is_no_feature) {
      for (auto next = columns.begin(); next != columns.end() && columns.size() > width.value_or(1);)
        next = is_no_feature(*next) ? columns.erase(next) : next + 1;
    };
    if (std::ranges::any_of(headings_.names, [](const std::string& name) { return !name.empty(); })) {
      spare([&](std::size_t column) { return headings_.names[column].empty(); });
    }
    spare([&](std::size_t column) { return input.dtype != DType::string && headings_.holds_text(column); });
    spare([&](std::size_t column) {
      const std::string key = name_key(headings_.names[column]);
      return width && (key == "id" || key == "index" || (column == 0 && key.ends_with("_id")));
    });
    if (width == 1 && columns.size() != 1) fail_for_want_of(input);
    require(columns.size() >= width.value_or(1), "the input '", input.name, "' takes ", input.describe(),
            ", and the table has ", columns.size(), columns.size() == 1 ? " column" : " columns", " for it");
    columns.resize(width.value_or(columns.size()));
    take(input, columns);
    filled_ = text("; the input '", input.name, "' got ", listed(columns));
  }

  [[noreturn]] void fail_for_want_of(const ValueInfo& input) const {
    Strings names;
    for (const std::size_t column : free_columns()) {
      if (!headings_.names[column].empty()) names.push_back(headings_.names[column]);
    }
    require(width_of(input) == 1, "several inputs are left without columns; give the table to one, as in '",
            input.name, "=FILE'");
    fail("no column has the name of the input '", input.name, "'",
         names.empty() ? "" : suggestion(input.name, names));
  }

  std::vector<ColumnBinding> finish(Notes& notes) {
    if (const Columns extra = free_columns(); !extra.empty()) {
      notes.push_back(extra.size() == 1 ? text("the column ", listed(extra), " is left out", filled_)
                                        : text("the columns ", listed(extra), " are left out", filled_));
    }
    return std::move(bindings_);
  }

 private:
  void take(const ValueInfo& input, const Columns& columns) {
    for (const std::size_t column : columns) is_taken_[column] = true;
    bindings_.push_back({&input, columns});
  }

  Columns free_columns() const {
    Columns columns(is_taken_.size());
    std::iota(columns.begin(), columns.end(), 0);
    std::erase_if(columns, [&](std::size_t column) { return is_taken_[column]; });
    return columns;
  }

  std::string listed(const Columns& columns) const {
    constexpr std::size_t kShownInFull = 8;
    Strings names;
    for (const std::size_t column : columns) {
      const std::string& name = headings_.names[column];
      names.push_back(name.empty() ? text("number ", column + 1) : text("'", name, "'"));
    }
    if (names.size() <= kShownInFull) return joined(names);
    return text(names[0], ", ", names[1], ", ..., ", names.back(), " (", names.size(), " in all)");
  }

  const Headings& headings_;
  std::unordered_map<std::string, Columns> by_key_;
  std::vector<bool> is_taken_;
  std::vector<ColumnBinding> bindings_;
  std::string filled_;
};

// A DataFrame holds codes and categories as numbers, where a model may take them as strings.
Tensor convert_column(const Column& column, DType dtype) {
  if (dtype == DType::string && !is_float(column.values.dtype()))
    return passes::evaluate("Cast", {column.values}, {{"to", static_cast<std::int64_t>(dtype)}});
  return at_place(text("the column '", column.name, "'"),
                  [&] { return convert_tensor(column.values, dtype); });
}

}  // namespace

std::string name_key(std::string_view name) {
  std::string key = unicode::is_utf8(name) ? unicode::fold_case(name) : std::string(name);
  key.erase(0, key.find_first_not_of(' ')).erase(key.find_last_not_of(' ') + 1);
  std::ranges::replace_if(key, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; }, '_');
  return key;
}

std::vector<ColumnBinding> bind_columns(const Model& model, const Inputs& given, const Headings& headings,
                                        const std::string& only_input, Notes& notes) {
  Binder binder(headings);
  std::vector<const ValueInfo*> left;
  for (const ValueInfo& input : model.inputs()) {
    const bool is_wanted =
        only_input.empty() ? !input.has_default && !given.contains(input.name) : input.name == only_input;
    if (is_wanted && !binder.bind_by_name(input)) left.push_back(&input);
  }
  if (left.size() > 1) {
    const auto column = std::ranges::find(left, 1, [](const ValueInfo* input) { return width_of(*input); });
    binder.fail_for_want_of(column != left.end() ? **column : *left[0]);
  }
  if (!left.empty()) {
    // Beside columns that bind by name, an input of one column is never filled with whatever remains.
    const bool is_alone = !only_input.empty() || model.inputs().size() == given.size() + 1;
    if (width_of(*left[0]) == 1 && !is_alone) binder.fail_for_want_of(*left[0]);
    binder.fill(*left[0]);
  }
  std::vector<ColumnBinding> bindings = binder.finish(notes);
  require(!bindings.empty(), "no input is left for the table");
  return bindings;
}

Tensor join_columns(const ValueInfo& input, const std::vector<Tensor>& columns) {
  require(!columns.empty(), "the input '", input.name, "' takes no columns");
  const std::int64_t rows = columns[0].size();
  if (input.shape && !input.shape->empty() && input.shape->front().size >= 0) {
    require(input.shape->front().size == rows, "the table has ", rows, " rows, and the input '", input.name,
            "' takes ", input.describe(), "; export the model with an open first dimension");
  }
  std::vector<Tensor> upright;
  upright.reserve(columns.size());
  for (const Tensor& column : columns) upright.push_back(column.reshaped({rows, 1}));
  Shape shape = row_shape(input).value_or(Shape{std::ssize(columns)});
  shape.insert(shape.begin(), rows);
  return passes::evaluate("Concat", upright, {{"axis", std::int64_t{1}}}).reshaped(shape);
}

void add_table(Inputs& inputs, const Model& model, const std::vector<Column>& table, Notes& notes) {
  Headings headings{
      .holds_text = [&](std::size_t column) { return table[column].values.dtype() == DType::string; }};
  for (const Column& column : table) {
    require(column.values.shape() == Shape{table[0].values.size()}, "the column '", column.name,
            "' has the shape ", column.values.shape(), ", in a table of ", table[0].values.size(), " rows");
    headings.names.push_back(column.name);
  }
  for (const auto& [input, columns] : bind_columns(model, inputs, headings, "", notes)) {
    std::vector<Tensor> parts;
    parts.reserve(columns.size());
    for (const std::size_t column : columns)
      parts.push_back(
          convert_column(table[column], input->dtype == DType::undefined ? DType::float32 : input->dtype));
    add_input(inputs, model, input->name, join_columns(*input, parts), notes);
  }
}

}  // namespace nnpa
