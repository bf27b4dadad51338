// The cells of a CSV file, through libcsv.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace nnpa {

class CsvCells {
 public:
  /// The separator is the one among tab, semicolon, bar and comma that makes the most rows alike. A byte
  /// order mark and the spaces around an unquoted cell are dropped, and so are lines that hold nothing at
  /// all.
  explicit CsvCells(std::string_view content);

  char separator() const { return separator_; }
  std::size_t rows() const { return rows_.size(); }
  /// Where the row starts, counting from 1.
  std::size_t line(std::size_t row) const { return rows_[row].line; }
  std::size_t width(std::size_t row) const { return rows_[row].width; }
  /// The width that the most rows have.
  std::size_t usual_width() const;
  /// Empty beyond the row's end.
  std::string_view cell(std::size_t row, std::size_t column) const;

 private:
  struct Row {
    std::size_t line, first_cell, width;
  };

  /// A sample may end inside quotes.
  CsvCells(std::string_view content, char separator, bool is_sample);
  static char choose_separator(std::string_view content);
  std::size_t rows_of_width(std::size_t width) const;

  char separator_;
  /// The cells lie end to end, so that a large table needs little more memory than its file.
  std::string text_;
  std::vector<std::size_t> cell_bounds_{0};
  std::vector<Row> rows_;
  /// The row that is being read. Its line is zero until it has begun.
  Row open_row_{};
};

}  // namespace nnpa
