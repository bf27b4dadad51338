#include "nnpa/runtime/data/csv_table.hpp"

#include <set>

#include "nnpa/runtime/data/cell_numbers.hpp"

namespace nnpa {
namespace {

/// A title and notes may stand above the header, but no more rows than this.
constexpr std::size_t kMostRowsAbove = 32;

bool is_filled(std::string_view cell) { return !cell.empty(); }
bool has_value(std::string_view cell) { return !is_missing(cell); }
bool is_text(std::string_view cell) { return has_value(cell) && !is_number(cell); }

}  // namespace

CsvTable::CsvTable(std::string_view content, const Model& model, Notes& notes) : cells_(content) {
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

Headings CsvTable::headings() const {
  return {names_, [this](std::size_t column) {
            const auto has_number = [&](std::size_t row) { return is_number(cells_.cell(row, column)); };
            return std::ranges::none_of(rows_, has_number) && count_in_column(column, has_value) > 0;
          }};
}

std::string CsvTable::place(std::size_t row, std::size_t column) const {
  const bool is_named = column < names_.size() && !names_[column].empty();
  return text("line ", cells_.line(rows_[row]), ", column ", column + 1,
              is_named ? text(" ('", names_[column], "')") : "", ": ");
}

std::size_t CsvTable::count_in_row(std::size_t row, const CellTest& test) const {
  std::size_t count = 0;
  for (std::size_t column = 0; column < cells_.width(row); ++column)
    count += test(cells_.cell(row, column)) ? 1 : 0;
  return count;
}

std::size_t CsvTable::count_in_column(std::size_t column, const CellTest& test) const {
  return std::ranges::count_if(rows_, [&](std::size_t row) { return test(cells_.cell(row, column)); });
}

std::size_t CsvTable::rows_searched() const { return std::min(cells_.rows(), kMostRowsAbove + 1); }

std::optional<std::size_t> CsvTable::row_with_input_names(const Model& model) const {
  std::set<std::string> keys;
  for (const ValueInfo& input : model.inputs()) keys.insert(name_key(input.name));
  std::optional<std::size_t> best;
  // One word in a row of data, or in a title, may be an input's name by chance.
  for (std::size_t row = 0, most = 1; row < rows_searched(); ++row) {
    const std::size_t count =
        count_in_row(row, [&](std::string_view cell) { return keys.contains(name_key(cell)); });
    if (count > most) best = row, most = count;
  }
  return best;
}

// A title has words, and leaves most of its row empty.
std::size_t CsvTable::first_full_row() const {
  std::size_t fullest = 0;
  for (std::size_t row = 0; row < rows_searched(); ++row)
    fullest = std::max(fullest, count_in_row(row, is_filled));
  for (std::size_t row = 0;; ++row) {
    const std::size_t filled = count_in_row(row, is_filled);
    // pandas gives its index a column without a name.
    const bool follows_index = cells_.width(row) == 2 && cells_.cell(row, 0).empty();
    if (2 * filled > fullest || filled == fullest) return row;
    if (filled > 0 && (count_in_row(row, is_text) == 0 || follows_index)) return row;
  }
}

bool CsvTable::is_header(std::size_t row) const {
  // pandas names a plain array's columns 0, 1, 2...
  std::size_t numbers = 0;
  bool counts_up = true;
  const bool has_next = row + 1 < cells_.rows();
  for (std::size_t column = 0; column < cells_.width(row); ++column) {
    const std::string_view cell = cells_.cell(row, column);
    if (is_number(cell)) counts_up &= cell == text(numbers++);
    if (is_text(cell) && has_next && is_number(cells_.cell(row + 1, column))) return true;
  }
  return numbers == 0 || (counts_up && has_next && numbers > 1 && numbers + 1 >= cells_.width(row));
}

bool CsvTable::is_total(std::size_t row) const {
  static const std::set<std::string> labels{"total", "totals", "total_", "grand_total", "sum"};
  return count_in_row(row, is_text) == 1 && count_in_row(row, is_number) > 0 &&
         count_in_row(row, [](std::string_view cell) { return labels.contains(name_key(cell)); }) == 1;
}

void CsvTable::find_rows(std::size_t first, Notes& notes) {
  std::vector<std::size_t> empty;
  for (std::size_t row = first; row < cells_.rows(); ++row) {
    // In a table of one column, such a row can only be a cell that was quoted to say that it is empty.
    (count_in_row(row, is_filled) > 0 || names_.size() == 1 ? rows_ : empty).push_back(row);
  }
  require(!rows_.empty(), "the table has no rows of data");
  if (rows_.size() > 1 && is_total(rows_.back())) {
    notes.push_back(text("the total on line ", cells_.line(rows_.back()), " is left out"));
    rows_.pop_back();
  }
  std::erase_if(empty, [&](std::size_t row) { return row > rows_.back(); });
  if (!empty.empty())
    notes.push_back(text("rows with no value at all are left out: ", empty.size(), ", from line ",
                         cells_.line(empty[0])));
}

void CsvTable::check_widths() const {
  for (std::size_t row = 0; row < rows(); ++row) {
    std::size_t width = cells_.width(rows_[row]);
    while (width > names_.size() && cell(row, width - 1).empty()) --width;
    if (width == names_.size()) continue;
    fail(place(row, std::min(width, names_.size())), "the row has ", width, width == 1 ? " cell" : " cells",
         ", and the table has ", names_.size(), " columns");
  }
}

}  // namespace nnpa
