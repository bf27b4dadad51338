#include "nnpa/runtime/studies/sweep_file.hpp"

#include <cmath>
#include <set>

#include "nnpa/runtime/data/cell_numbers.hpp"
#include "nnpa/runtime/data/csv.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa {
namespace {

constexpr std::string_view kNameAnotherFile = "; name another file for this sweep";
/// Files from before these figures lack them.
constexpr std::array<std::string_view, 3> kLaterFigures = {"requests_per_s", "throughput", "p99_s"};

std::vector<std::string> own_columns(const Sweep& sweep) {
  std::vector<std::string> columns;
  for (const SweepAxis& axis : sweep.spec().axes) columns.push_back(traces::printable(axis.key));
  columns.emplace_back("status");
  columns.insert(columns.end(), sweep.figures().begin(), sweep.figures().end());
  columns.insert(columns.end(), {"reason", "schema", "study"});
  return columns;
}

/// Without the apostrophe that keeps a spreadsheet from running it.
std::string_view unguarded(std::string_view cell) {
  return cell.size() > 1 && cell[0] == '\'' &&
                 std::string_view("=+-@").find(cell[1]) != std::string_view::npos
             ? cell.substr(1)
             : cell;
}

class SweepFileReader {
 public:
  SweepFileReader(std::string_view content, const Sweep& sweep, const SweepFingerprint& fingerprint)
      : cells_(content), sweep_(sweep), fingerprint_(fingerprint) {
    while (header_ < cells_.rows() && !is_header(header_)) ++header_;
    require(header_ < cells_.rows(),
            "it exists, and does not have a sweep's columns, such as 'status' and 'study'", kNameAnotherFile);
    for (std::size_t column = 0; column < cells_.width(header_); ++column)
      file_.dialect.columns.emplace_back(unguarded(cells_.cell(header_, column)));
    file_.dialect.separator = cells_.separator();
    check_columns();
    for (std::size_t row = header_; row < cells_.rows(); ++row) {
      for (const std::string& figure : sweep.figures()) {
        const std::string_view number = cell(row, figure);
        if (number.find(',') != std::string_view::npos && is_point(row) && !cell_real(number, '.'))
          file_.dialect.decimal_mark = ',';
      }
    }
  }

  /// Whether the last row is the start of one of ours, as a sweep that was killed may leave it.
  bool ends_torn() const {
    const std::size_t last = cells_.rows() - 1;
    const std::string_view study = cell(last, "study");
    if (last == header_) return false;
    if (!study.empty()) return study != fingerprint_.text() && fingerprint_.text().starts_with(study);
    if (is_point(last)) return true;
    const std::vector<SweepAxis>& axes = sweep_.spec().axes;
    return cells_.width(last) < cells_.width(header_) && !axes.empty() &&
           std::ranges::any_of(
               axes[0].values,
               [&](const std::string& value) { return value.starts_with(cells_.cell(last, 0)); });
  }

  SweepFile read() {
    std::set<std::size_t> seen;
    for (std::size_t row = header_ + 1; row < cells_.rows(); ++row) {
      if (is_header(row)) {
        // The files of several shards may simply have been joined.
        require(cells_.width(row) == cells_.width(header_), "line ", cells_.line(row),
                ": this header has other columns than the first");
      } else if (is_point(row) || !cell(row, "study").empty()) {
        std::optional<SweepRow> read =
            at_place(text("line ", cells_.line(row)), [&] { return read_row(row); });
        if (read && seen.insert(read->point).second) file_.rows.push_back(std::move(*read));
      }
    }
    return std::move(file_);
  }

 private:
  bool is_header(std::size_t row) const {
    int found = 0;
    for (std::size_t column = 0; column < cells_.width(row); ++column)
      found += cells_.cell(row, column) == "status" || cells_.cell(row, column) == "total_s" ? 1 : 0;
    return found >= 2;
  }

  /// Any other row is the user's own, such as a sum or a note.
  bool is_point(std::size_t row) const {
    return cell(row, "status") == "ok" || cell(row, "status") == "invalid";
  }

  std::size_t place_of(std::string_view column) const {
    return std::ranges::find(file_.dialect.columns, column) - file_.dialect.columns.begin();
  }
  bool has(std::string_view column) const { return place_of(column) < file_.dialect.columns.size(); }
  std::string_view cell(std::size_t row, std::string_view column) const {
    return has(column) ? unguarded(cells_.cell(row, place_of(column))) : "";
  }

  /// NaN if it is none. A spreadsheet with a decimal comma may have kept some of our numbers as text.
  double number_in(std::string_view cell) const {
    return cell_real(cell, file_.dialect.decimal_mark).value_or(cell_real(cell, '.').value_or(NAN));
  }

  void check_columns() const {
    const std::vector<std::string> own = own_columns(sweep_);
    for (const std::string& column : own) {
      require(has(column) || std::ranges::count(kLaterFigures, column) != 0, "this sweep's columns include '",
              column,
              "', and the file's do not; put it back if it was deleted or renamed, or name another file");
      require(std::ranges::count(file_.dialect.columns, column) <= std::ranges::count(own, column),
              "two columns are named '", column, "'; rename the one that was added");
    }
    for (const std::string& column : file_.dialect.columns) {
      require(!sweep_.can_vary(column) || std::ranges::count(own, column) != 0, "its columns include '",
              column,
              "', which this sweep does not vary; vary that too, or rename the column if it is your own");
    }
  }

  void check_origin(std::size_t row) {
    const std::string_view study = cell(row, "study"), schema = cell(row, "schema");
    require(!study.empty(), "the row has no fingerprint in its column 'study'");
    require(number_in(schema) == kSweepSchema, "the row has format version '", traces::printable(schema),
            "', and this nnpa-sim reads ", kSweepSchema);
    if (study == last_study_) return;
    const RowOrigin origin = fingerprint_.origin_of(study);
    require(origin != RowOrigin::foreign, "the row is from another model, device or set of options",
            kNameAnotherFile);
    // Rows that are not current can be set side by side only if they were all made alike.
    require(last_study_.empty() || (origin == RowOrigin::current && file_.origin == RowOrigin::current),
            "the row was not simulated with the same device settings and version as those before it");
    file_.origin = origin;
    last_study_ = study;
  }

  // A spreadsheet writes 0.50 as 0,5 and true as TRUE.
  std::optional<std::size_t> find_value(const SweepAxis& axis, std::string_view saved) {
    Places& places = places_[axis.key];
    for (std::size_t i = places.by_text.empty() ? 0 : axis.values.size(); i < axis.values.size(); ++i) {
      places.by_text.emplace(traces::printable(axis.values[i]), i);
      if (const auto number = cell_real(axis.values[i], '.'); number && !std::isnan(*number))
        places.by_number.emplace(*number, i);
    }
    if (const auto same = places.by_text.find(saved); same != places.by_text.end()) return same->second;
    const double number = number_in(saved);
    const auto equal = std::isnan(number) ? places.by_number.end() : places.by_number.find(number);
    return equal != places.by_number.end() ? std::optional(equal->second) : std::nullopt;
  }

  double read_figure(std::size_t row, const std::string& name) const {
    if (!has(name)) return NAN;
    const double figure = number_in(cell(row, name));
    require(std::isfinite(figure), "the column '", name, "' has '", traces::printable(cell(row, name)),
            "', which is not a number");
    return figure;
  }

  /// Nothing for a point that this sweep does not have, or has yet to run.
  std::optional<SweepRow> read_row(std::size_t row) {
    require(is_point(row), "the column 'status' has '", traces::printable(cell(row, "status")),
            "', and not ok or invalid");
    check_origin(row);
    SweepRow read;
    const bool is_valid = cell(row, "status") == "ok";
    (is_valid ? read.warning : read.reason) = cell(row, "reason");
    for (const std::string& name : is_valid ? sweep_.figures() : std::vector<std::string>())
      read.figures.push_back(read_figure(row, name));
    // Earlier releases stored such a point as invalid.
    if (read.reason.starts_with("its worker process ended") && file_.origin == RowOrigin::current)
      return std::nullopt;
    for (const SweepAxis& axis : sweep_.spec().axes) {
      const std::optional<std::size_t> value = find_value(axis, cell(row, traces::printable(axis.key)));
      if (!value) return std::nullopt;
      read.point = read.point * axis.values.size() + *value;
    }
    return read;
  }

  struct Places {
    std::map<std::string, std::size_t, std::less<>> by_text;
    std::map<double, std::size_t> by_number;
  };

  const CsvCells cells_;
  const Sweep& sweep_;
  const SweepFingerprint& fingerprint_;
  std::size_t header_ = 0;
  SweepFile file_;
  std::string last_study_;
  /// By axis, where each value is among its values.
  std::map<std::string, Places> places_;
};

bool is_torn(std::string_view content, const Sweep& sweep, const SweepFingerprint& fingerprint) {
  if (content.ends_with('\n') || content.ends_with('\r')) return false;
  try {
    return SweepFileReader(content, sweep, fingerprint).ends_torn();
  } catch (const Error&) {
    // The line may end inside a reason's quotes. Any other fault shows again when the file is read.
    return std::ranges::count(content, '"') % 2 != 0;
  }
}

}  // namespace

SweepFile read_sweep_file(std::string_view content, const Sweep& sweep, const SweepFingerprint& fingerprint) {
  SweepDialect fresh{own_columns(sweep)};
  if (joined(fresh.columns, ",").starts_with(content)) return {std::move(fresh)};
  require(!content.starts_with("\xFF\xFE") && !content.starts_with("\xFE\xFF"),
          "it was saved as UTF-16; save it again as CSV in UTF-8");

  const std::size_t last_break = content.find_last_of("\r\n");
  if (last_break != std::string_view::npos && is_torn(content, sweep, fingerprint))
    content = content.substr(0, last_break + 1);
  SweepFile file = SweepFileReader(content, sweep, fingerprint).read();
  file.whole_bytes = content.size();
  file.lacks_line_end = last_break + 1 != content.size();
  if (const std::size_t first = content.find_first_of("\r\n"); first != std::string_view::npos)
    file.dialect.line_end = content.substr(first, content.substr(first).starts_with("\r\n") ? 2 : 1);
  return file;
}

}  // namespace nnpa
