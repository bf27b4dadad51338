#include "nnpa/runtime/data/csv.hpp"

#include <csv.h>

#include <algorithm>
#include <map>
#include <memory>

#include "nnpa/runtime/graph/error.hpp"

namespace nnpa {

CsvCells::CsvCells(std::string_view content) : CsvCells(content, choose_separator(content), false) {}

CsvCells::CsvCells(std::string_view content, char separator, bool is_sample) : separator_(separator) {
  if (constexpr std::string_view kMark = "\xEF\xBB\xBF"; content.starts_with(kMark))
    content.remove_prefix(kMark.size());
  const auto add_cell = [](void* bytes, std::size_t size, void* self) {
    CsvCells& cells = *static_cast<CsvCells*>(self);
    cells.cell_bounds_.push_back(cells.text_.append(static_cast<const char*>(bytes), size).size());
    ++cells.open_row_.width;
  };
  const auto end_row = [](int /*terminator*/, void* self) {
    CsvCells& cells = *static_cast<CsvCells*>(self);
    cells.rows_.push_back(cells.open_row_);
    cells.open_row_ = {0, cells.cell_bounds_.size() - 1, 0};
  };

  csv_parser state{};
  csv_init(&state, 0);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> parser(&state, csv_free);
  csv_set_delim(parser.get(), separator);
  // The library does not count lines, so it gets them one at a time.
  for (std::size_t line = 1; !content.empty(); ++line) {
    std::size_t length = std::min(content.find_first_of("\r\n"), content.size() - 1) + 1;
    length += content.substr(length - 1).starts_with("\r\n") ? 1 : 0;
    const bool is_blank = content.find_first_not_of(separator == '\t' ? " \r\n" : " \t\r\n") >= length;
    if (open_row_.line == 0 && !is_blank) open_row_.line = line;
    if (csv_parse(parser.get(), content.data(), length, add_cell, end_row, this) != length)
      throw std::bad_alloc();
    content.remove_prefix(length);
  }
  csv_set_opts(parser.get(), CSV_STRICT | CSV_STRICT_FINI);
  const bool is_closed = csv_fini(parser.get(), add_cell, end_row, this) == 0;
  require(is_closed || is_sample, "line ", open_row_.line, ", column ", open_row_.width + 1,
          ": the quote is never closed");
}

char CsvCells::choose_separator(std::string_view content) {
  constexpr std::size_t kSampleBytes = 1 << 18;
  char best = ',';
  std::size_t most_alike = 0;
  // The comma loses ties, since the other separators are there to leave it to the numbers.
  for (const char separator : {'\t', ';', '|', ','}) {
    const CsvCells sample(content.substr(0, kSampleBytes), separator, true);
    const std::size_t width = sample.usual_width(), alike = width > 1 ? sample.rows_of_width(width) : 0;
    if (alike > most_alike) best = separator, most_alike = alike;
  }
  return best;
}

std::size_t CsvCells::rows_of_width(std::size_t width) const {
  return std::ranges::count(rows_, width, &Row::width);
}

std::size_t CsvCells::usual_width() const {
  // Of two widths that are as common, the wider is the table's and the other is a title's.
  std::map<std::size_t, std::size_t, std::greater<>> counts{{0, 0}};
  for (const Row& row : rows_) ++counts[row.width];
  return std::ranges::max_element(counts, {}, &decltype(counts)::value_type::second)->first;
}

std::string_view CsvCells::cell(std::size_t row, std::size_t column) const {
  if (column >= width(row)) return {};
  const std::size_t index = rows_[row].first_cell + column;
  return std::string_view(text_).substr(cell_bounds_[index], cell_bounds_[index + 1] - cell_bounds_[index]);
}

}  // namespace nnpa
