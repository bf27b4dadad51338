// Reads a CSV table's columns as the inputs' element types.
#include <map>
#include <set>

#include "nnpa/runtime/data/categories.hpp"
#include "nnpa/runtime/data/cell_numbers.hpp"
#include "nnpa/runtime/data/csv_table.hpp"
#include "nnpa/runtime/data/tables.hpp"
#include "nnpa/runtime/data/unicode.hpp"
#include "nnpa/runtime/graph/input_file.hpp"
#include "nnpa/runtime/graph/messages.hpp"

namespace nnpa {
namespace {

constexpr const char* kNotUtf8 =
    "the text is not UTF-8; save the file as \"CSV UTF-8\", or give --encoding, as in windows-1252 or UTF-16";

/// The mark that the numbers bear out. Fails if they could be read either way.
char find_decimal_mark(const CsvTable& table, const std::vector<std::size_t>& columns) {
  std::string doubt;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (const std::size_t column : columns) {
      const std::string_view cell = table.cell(row, column);
      if (cell.find_first_of(".,") == std::string_view::npos) continue;
      const std::optional<double> point = cell_real(cell, '.'), comma = cell_real(cell, ',');
      if (point.has_value() != comma.has_value()) return point ? '.' : ',';
      const bool is_plain = table.separator() == ',' && cell.find(',') == std::string_view::npos;
      if (point != comma && !is_plain && doubt.empty())
        doubt = text(table.place(row, column), "the mark in '", cell, "'");
    }
  }
  require(doubt.empty(), doubt,
          " may part the decimals or the thousands; say which with --decimal point or --decimal comma");
  return '.';
}

bool converts(const Tensor& number, DType dtype) {
  try {
    return static_cast<bool>(convert_tensor(number, dtype));
  } catch (const Error&) {
    return false;
  }
}

class ColumnReader {
 public:
  ColumnReader(const CsvTable& table, std::size_t column) : table_(table), column_(column) {}

  /// A category that differs from the model's only in how its accents are composed becomes the model's.
  Tensor strings(const std::set<std::string>& categories, Notes& notes) const {
    std::map<std::string, std::string> by_composed;
    for (const std::string& category : categories) {
      if (unicode::is_utf8(category)) by_composed[unicode::compose(category)] = category;
    }
    Strings words(table_.rows());
    std::vector<std::size_t> unknown;
    for (std::size_t row = 0; row < words.size(); ++row) {
      words[row] = cell(row);
      if (!unicode::is_utf8(words[row])) refuse(row, kNotUtf8);
      if (categories.empty() || categories.contains(words[row])) continue;
      if (const auto same = by_composed.find(unicode::compose(words[row])); same != by_composed.end()) {
        words[row] = same->second;
      } else {
        unknown.push_back(row);
      }
    }
    if (!unknown.empty()) {
      notes.push_back(text(
          table_.place(unknown[0], column_), "'", words[unknown[0]], "' is none of the model's categories",
          unknown.size() > 1 ? text("; nor are ", unknown.size() - 1, " more cells of the column") : ""));
    }
    return Tensor::of_strings({std::ssize(words)}, words);
  }

  template <typename T>
  Tensor numbers(DType dtype, std::optional<T> (*parse)(std::string_view, char), char decimal_mark) const {
    std::vector<T> values(table_.rows());
    std::string_view currency;
    for (std::size_t row = 0; row < values.size(); ++row) {
      const std::optional<T> value = parse(cell(row), decimal_mark);
      if (!value) refuse_number(row, dtype);
      values[row] = *value;
      const std::string_view own = currency_of(cell(row));
      if (currency.empty()) currency = own;
      if (!own.empty() && own != currency)
        refuse(row, "'", cell(row), "' is in another currency than the cells above");
    }
    try {
      return convert_tensor(Tensor::of({std::ssize(values)}, values), dtype);
    } catch (const Error&) {
      for (std::size_t row = 0; row < values.size(); ++row) {
        if (!converts(Tensor::scalar(values[row]), dtype))
          refuse(row, "'", cell(row), "' does not fit ", dtype_name(dtype));
      }
      throw;
    }
  }

 private:
  std::string_view cell(std::size_t row) const { return table_.cell(row, column_); }

  template <typename... Parts>
  [[noreturn]] void refuse(std::size_t row, const Parts&... parts) const {
    fail(table_.place(row, column_), parts...);
  }

  [[noreturn]] void refuse_number(std::size_t row, DType dtype) const {
    if (!unicode::is_utf8(cell(row))) refuse(row, kNotUtf8);
    if (is_missing(cell(row))) refuse(row, "the value is missing, and ", dtype_name(dtype), " has no NaN");
    if (!is_number(cell(row))) refuse(row, "'", cell(row), "' is not a plain number");
    if (is_float(dtype)) refuse(row, "'", cell(row), "' does not have the decimal mark of the other numbers");
    refuse(row, "'", cell(row), "' is not an exact integer, and the input takes ", dtype_name(dtype));
  }

  const CsvTable& table_;
  std::size_t column_;
};

std::string read_text(const InputFile& file, const std::string& encoding) {
  const std::string kind = file.foreign_kind();
  require(kind.empty() || kind == "text", "not a CSV table: the file is ", kind);
  std::string content = file.read(0, file.size());
  if (!encoding.empty()) content = unicode::decode(content, encoding);
  if (const auto zero = std::ranges::find(content, '\0'); zero != content.end())
    fail("line ", 1 + std::count(content.begin(), zero, '\n'), " has a zero byte, so ", kNotUtf8);
  return content;
}

std::vector<ColumnBinding> bind_table(const Model& model, const Inputs& inputs, const Headings& headings,
                                      const CsvOptions& options, Notes& notes) {
  try {
    return bind_columns(model, inputs, headings, options.input, notes);
  } catch (const Error&) {
    // A name in another encoding is then why its column did not bind.
    for (std::size_t column = 0; column < headings.names.size(); ++column)
      require(unicode::is_utf8(headings.names[column]), "the name of column ", column + 1, ": ", kNotUtf8);
    throw;
  }
}

void add_csv_table(Inputs& inputs, const Model& model, const CsvTable& table, const CsvOptions& options,
                   Notes& notes) {
  const std::vector<ColumnBinding> bindings = bind_table(model, inputs, table.headings(), options, notes);
  std::vector<std::size_t> numeric;
  for (const auto& [input, columns] : bindings) {
    if (input->dtype != DType::string) numeric.insert(numeric.end(), columns.begin(), columns.end());
  }
  const char mark = options.decimal_mark != 0 ? options.decimal_mark : find_decimal_mark(table, numeric);
  // An export may join its string columns before it encodes them, so all the categories count for each.
  std::set<std::string> categories;
  for (const Node& node : model.graph().nodes) {
    for (std::string& category : categories_of(node)) categories.insert(std::move(category));
  }
  for (const auto& [input, columns] : bindings) {
    const DType dtype = input->dtype == DType::undefined ? DType::float32 : input->dtype;
    std::vector<Tensor> parts;
    for (const std::size_t column : columns) {
      const ColumnReader reader(table, column);
      parts.push_back(dtype == DType::string ? reader.strings(categories, notes)
                      : is_float(dtype)      ? reader.numbers(dtype, cell_real, mark)
                                             : reader.numbers(dtype, cell_integer, mark));
    }
    add_input(inputs, model, input->name, join_columns(*input, parts), notes);
  }
}

}  // namespace

void add_csv_file(Inputs& inputs, const Model& model, const std::string& path, const CsvOptions& options,
                  Notes& notes) {
  if (!options.input.empty()) find_input(model, options.input);
  const InputFile file(path);
  Notes own;
  at_place(path, [&] {
    add_csv_table(inputs, model, CsvTable(read_text(file, options.encoding), model, own), options, own);
  });
  for (const std::string& note : own) notes.push_back(text(path, ": ", note));
}

}  // namespace nnpa
