// Finds the table in a CSV file: its header and its rows, without what a spreadsheet puts around them.
#pragma once

#include <optional>

#include "nnpa/runtime/data/column_binding.hpp"
#include "nnpa/runtime/data/csv.hpp"

namespace nnpa {

class CsvTable {
 public:
  /// The names of the model's inputs help to tell the header. What is left out gets a note.
  CsvTable(std::string_view content, const Model& model, Notes& notes);

  char separator() const { return cells_.separator(); }
  std::size_t rows() const { return rows_.size(); }
  std::string_view cell(std::size_t row, std::size_t column) const { return cells_.cell(rows_[row], column); }
  /// Starts a message about a cell.
  std::string place(std::size_t row, std::size_t column) const;
  /// Valid while the table is.
  Headings headings() const;

 private:
  using CellTest = std::function<bool(std::string_view)>;

  // Here a row is one of the file's.
  std::size_t count_in_row(std::size_t row, const CellTest& test) const;
  std::size_t count_in_column(std::size_t column, const CellTest& test) const;
  std::size_t rows_searched() const;
  std::optional<std::size_t> row_with_input_names(const Model& model) const;
  std::size_t first_full_row() const;
  bool is_header(std::size_t row) const;
  bool is_total(std::size_t row) const;
  void find_rows(std::size_t first, Notes& notes);
  void check_widths() const;

  CsvCells cells_;
  std::vector<std::string> names_;
  /// The file's rows that hold data.
  std::vector<std::size_t> rows_;
};

}  // namespace nnpa
