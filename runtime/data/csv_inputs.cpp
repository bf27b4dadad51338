// Finds the table in a CSV file, and reads its columns as the inputs' element types.
#include <set>

#include "nnpa/runtime/data/cell_numbers.hpp"
#include "nnpa/runtime/data/column_binding.hpp"
#include "nnpa/runtime/data/csv.hpp"
#include "nnpa/runtime/data/tables.hpp"
#include "nnpa/runtime/data/unicode.hpp"
#include "nnpa/runtime/graph/graph.hpp"
#include "nnpa/runtime/graph/input_file.hpp"
#include "nnpa/runtime/graph/messages.hpp"

namespace nnpa {
namespace {

constexpr const char* kNotUtf8 =
    "the text is not UTF-8; save the file as \"CSV UTF-8\", or give --encoding, as in windows-1252 or UTF-16";
/// A title and notes may stand above the header, but no more rows than this.
constexpr std::size_t kMostRowsAbove = 32;

class CsvTable {
 public:
  CsvTable(std::string_view content, const Model& model, Notes& notes) : cells_(content) {
    require(cells_.rows() > 0, "the file is empty");
    const std::optional<std::size_t> named = row_with_input_names(model);
    const std::size_t top = named ? *named : first_full_row();
    const bool has_header = named || is_header(top);
    if (top > 0)
      notes.push_back(text("the table starts on line ", cells_.line(top), "; what is above is left out"));
    if (!has_header)
      notes.push_back(text("line ", cells_.line(top), " is read as data, since it holds no names"));
    for (std::size_t column = 0; column < cells_.width(top); ++column)
      names_.emplace_back(has_header ? cells_.cell(top, column) : "");
    find_rows(top + (has_header ? 1 : 0), notes);
    // A spreadsheet pads its rows to the last column that was ever touched.
    while (names_.size() > 1 && names_.back().empty() && count_in_column(names_.size() - 1, is_filled) == 0)
      names_.pop_back();
    check_widths();
  }

  Headings headings() const {
    return {names_, [this](std::size_t column) {
              const auto is_word = [](std::string_view cell) { return !is_missing(cell); };
              return count_in_column(column, is_number) == 0 && count_in_column(column, is_word) > 0;
            }};
  }

  /// The mark that the numbers bear out. Fails if they could be read either way.
  char find_decimal_mark(const std::vector<std::size_t>& columns) const {
    std::optional<std::pair<std::size_t, std::size_t>> doubtful;
    for (const std::size_t row : rows_) {
      for (const std::size_t column : columns) {
        const std::string_view cell = cells_.cell(row, column);
        if (cell.find_first_of(".,") == std::string_view::npos) continue;
        const std::optional<double> point = cell_real(cell, '.'), comma = cell_real(cell, ',');
        if (point.has_value() != comma.has_value()) return point ? '.' : ',';
        const bool is_plain = cells_.separator() == ',' && cell.find(',') == std::string_view::npos;
        if (point != comma && !is_plain && !doubtful) doubtful = {row, column};
      }
    }
    if (doubtful) {
      fail(place(doubtful->first, doubtful->second), "the mark in '",
           cells_.cell(doubtful->first, doubtful->second),
           "' may part the decimals or the thousands; say which with --decimal point or --decimal comma");
    }
    return '.';
  }

  Tensor read(std::size_t column, DType dtype, char decimal_mark) const {
    if (dtype == DType::string) return read_strings(column);
    if (is_float(dtype))
      return read_numbers(column, dtype,
                          [&](std::string_view cell) { return cell_real(cell, decimal_mark); });
    return read_numbers(column, dtype,
                        [&](std::string_view cell) { return cell_integer(cell, decimal_mark); });
  }

  /// Fails if a name is not UTF-8, which is then why it does not bind.
  void check_names() const {
    for (std::size_t column = 0; column < names_.size(); ++column)
      require(unicode::is_utf8(names_[column]), "the name of column ", column + 1, ": ", kNotUtf8);
  }

 private:
  static bool is_filled(std::string_view cell) { return !cell.empty(); }

  template <typename Test>
  std::size_t count_in_row(std::size_t row, const Test& test) const {
    std::size_t count = 0;
    for (std::size_t column = 0; column < cells_.width(row); ++column)
      count += test(cells_.cell(row, column)) ? 1 : 0;
    return count;
  }

  template <typename Test>
  std::size_t count_in_column(std::size_t column, const Test& test) const {
    return std::ranges::count_if(rows_, [&](std::size_t row) { return test(cells_.cell(row, column)); });
  }

  std::size_t rows_searched() const { return std::min(cells_.rows(), kMostRowsAbove + 1); }

  std::optional<std::size_t> row_with_input_names(const Model& model) const {
    std::set<std::string> keys;
    for (const ValueInfo& input : model.inputs()) keys.insert(name_key(input.name));
    std::optional<std::size_t> best;
    for (std::size_t row = 0, most = 0; row < rows_searched(); ++row) {
      const std::size_t count =
          count_in_row(row, [&](std::string_view cell) { return keys.contains(name_key(cell)); });
      // One word in a row of data, or in a title, may be an input's name by chance.
      const bool is_sure = count > 1 || (count == 1 && keys.size() > 1);
      if (is_sure && count > most) best = row, most = count;
    }
    return best;
  }

  // A title has words, and leaves most of its row empty.
  std::size_t first_full_row() const {
    std::size_t fullest = 0;
    for (std::size_t row = 0; row < rows_searched(); ++row)
      fullest = std::max(fullest, count_in_row(row, is_filled));
    const auto is_word = [](std::string_view cell) { return !is_missing(cell) && !is_number(cell); };
    for (std::size_t row = 0;; ++row) {
      const std::size_t filled = count_in_row(row, is_filled);
      const bool is_indexed_header = cells_.width(row) == 2 && cells_.cell(row, 0).empty();
      if (2 * filled > fullest || filled == fullest) return row;
      if (filled > 0 && (count_in_row(row, is_word) == 0 || is_indexed_header)) return row;
    }
  }

  bool is_header(std::size_t row) const {
    // pandas names a plain array's columns 0, 1, 2...
    std::size_t numbers = 0;
    bool counts_up = true;
    for (std::size_t column = 0; column < cells_.width(row); ++column) {
      const std::string_view cell = cells_.cell(row, column);
      if (is_missing(cell)) continue;
      if (is_number(cell)) {
        counts_up &= cell == text(numbers++);
      } else if (row + 1 < cells_.rows() && is_number(cells_.cell(row + 1, column))) {
        return true;
      }
    }
    return numbers == 0 ||
           (counts_up && row + 1 < cells_.rows() && numbers + 1 >= cells_.width(row) && numbers > 1);
  }

  void find_rows(std::size_t first, Notes& notes) {
    std::vector<std::size_t> empty;
    for (std::size_t row = first; row < cells_.rows(); ++row) {
      // In a table of one column, such a row can only be a cell that was quoted to say that it is empty.
      (count_in_row(row, is_filled) > 0 || names_.size() == 1 ? rows_ : empty).push_back(row);
    }
    require(!rows_.empty(), "the table has no rows of data");
    std::erase_if(empty, [&](std::size_t row) { return row > rows_.back(); });
    if (!empty.empty())
      notes.push_back(text("rows with no value at all are left out: ", empty.size(), ", from line ",
                           cells_.line(empty[0])));
  }

  void check_widths() const {
    for (const std::size_t row : rows_) {
      std::size_t width = cells_.width(row);
      while (width > names_.size() && cells_.cell(row, width - 1).empty()) --width;
      require(width == names_.size(), place(row, std::min(width, names_.size())), "the row has ", width,
              width == 1 ? " cell" : " cells", ", and the table has ", names_.size(), " columns");
    }
  }

  std::string place(std::size_t row, std::size_t column) const {
    const bool is_named = column < names_.size() && !names_[column].empty();
    return text("line ", cells_.line(row), ", column ", column + 1,
                is_named ? text(" ('", names_[column], "')") : "", ": ");
  }

  Tensor read_strings(std::size_t column) const {
    Strings words;
    words.reserve(rows_.size());
    for (const std::size_t row : rows_) {
      if (!unicode::is_utf8(words.emplace_back(cells_.cell(row, column)))) fail(place(row, column), kNotUtf8);
    }
    return Tensor::of_strings({std::ssize(words)}, words);
  }

  [[noreturn]] void refuse_cell(std::size_t row, std::size_t column, DType dtype) const {
    const std::string_view cell = cells_.cell(row, column);
    require(unicode::is_utf8(cell), place(row, column), kNotUtf8);
    require(!is_missing(cell), place(row, column), "the value is missing, and ", dtype_name(dtype),
            " has no NaN");
    require(is_number(cell), place(row, column), "'", cell, "' is not a plain number");
    require(!is_float(dtype), place(row, column), "'", cell,
            "' does not have the decimal mark of the other numbers");
    fail(place(row, column), "'", cell, "' is not an exact integer, and the input takes ", dtype_name(dtype));
  }

  template <typename Parse>
  Tensor read_numbers(std::size_t column, DType dtype, const Parse& parse) const {
    std::vector<typename std::invoke_result_t<Parse, std::string_view>::value_type> numbers;
    numbers.reserve(rows_.size());
    for (const std::size_t row : rows_) {
      const auto number = parse(cells_.cell(row, column));
      if (!number) refuse_cell(row, column, dtype);
      numbers.push_back(*number);
    }
    try {
      return convert_tensor(Tensor::of({std::ssize(numbers)}, numbers), dtype);
    } catch (const Error&) {
      for (std::size_t i = 0; i < numbers.size(); ++i) {
        require(converts(Tensor::scalar(numbers[i]), dtype), place(rows_[i], column), "'",
                cells_.cell(rows_[i], column), "' does not fit ", dtype_name(dtype));
      }
      throw;
    }
  }

  static bool converts(const Tensor& number, DType dtype) {
    try {
      return static_cast<bool>(convert_tensor(number, dtype));
    } catch (const Error&) {
      return false;
    }
  }

  CsvCells cells_;
  Strings names_;
  /// The rows that hold data.
  std::vector<std::size_t> rows_;
};

std::string read_text(const InputFile& file, const std::string& encoding) {
  const std::string kind = file.foreign_kind();
  require(kind.empty() || kind == "text", "not a CSV table: the file is ", kind);
  std::string content = file.read(0, file.size());
  if (!encoding.empty() && !content.empty()) content = unicode::decode(content, encoding);
  require(content.find('\0') == std::string::npos, kNotUtf8);
  return content;
}

void add_csv_table(Inputs& inputs, const Model& model, const CsvTable& table, const CsvOptions& options,
                   Notes& notes) {
  std::vector<ColumnBinding> bindings;
  try {
    bindings = bind_columns(model, inputs, table.headings(), options.input, notes);
  } catch (const Error&) {
    table.check_names();
    throw;
  }
  std::vector<std::size_t> numeric;
  for (const auto& [input, columns] : bindings) {
    if (input->dtype != DType::string) numeric.insert(numeric.end(), columns.begin(), columns.end());
  }
  const char mark = options.decimal_mark != 0 ? options.decimal_mark : table.find_decimal_mark(numeric);
  for (const auto& [input, columns] : bindings) {
    std::vector<Tensor> parts;
    for (const std::size_t column : columns)
      parts.push_back(
          table.read(column, input->dtype == DType::undefined ? DType::float32 : input->dtype, mark));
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
