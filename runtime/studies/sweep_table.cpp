#include "nnpa/runtime/studies/sweep_table.hpp"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "nnpa/runtime/graph/input_file.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/session/writing.hpp"
#include "nnpa/runtime/studies/sweep_numbers.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa {
namespace {

/// Text stays text in a spreadsheet, and a negative number is no formula.
std::string field_in(const SweepDialect& dialect, const std::string& cell) {
  const bool is_number = parse_figure(cell).has_value();
  std::string field = is_number ? cell : traces::csv_field(traces::printable(cell));
  if (is_number) std::ranges::replace(field, '.', dialect.decimal_mark);
  return field.starts_with('"') || field.find(dialect.separator) == std::string::npos ? field
                                                                                      : '"' + field + '"';
}

}  // namespace

SweepTable::SweepTable(const Sweep& sweep, std::string path)
    : sweep_(sweep), path_(std::move(path)), fingerprint_(sweep) {
  const std::string content = lock_and_read();
  bytes_ = content.size();
  earlier_ = at_place(text("'", path_, "'"), [&] { return read_sweep_file(content, sweep, fingerprint_); });
}

std::string SweepTable::lock_and_read() {
  // Standard output holds no earlier run, even when it goes to a file.
  if (path_ == "-" || path_.starts_with("/dev/std") || path_.starts_with("/dev/fd/")) return "";
  struct stat status{};
  if (stat(path_.c_str(), &status) != 0) {
    writing([&] { file_.emplace(path_, traces::OutputFile::Kind::log); });
  } else if (!S_ISREG(status.st_mode)) {
    return "";
  }
  locked_.reset(std::fopen(path_.c_str(), "re"));
  // Some network file systems have no locks, which must not stop a sweep.
  const bool is_taken =
      locked_ && flock(fileno(locked_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  require(!is_taken, "another sweep is running on '", path_,
          "', and has locked it; wait for it, or give each its own file");
  const InputFile file(path_);
  return file.read(0, file.size());
}

std::string SweepTable::warning() const {
  if (earlier_.origin == RowOrigin::current) return "";
  if (earlier_.origin == RowOrigin::outdated) {
    return text("the rows of '", path_,
                "' were simulated with other device settings or another version of nnpa-sim, and are shown "
                "as they were saved");
  }
  return text(
      "the rows of '", path_,
      "' may be from another model, device or set of options: nnpa-sim's first release wrote them, and its "
      "fingerprint cannot be checked for a sweep with --set or a device file. They are shown as they "
      "were saved");
}

void SweepTable::prepare_to_add(std::size_t missing) {
  if (earlier_.origin != RowOrigin::current) {
    require(missing == 0, "cannot add ", missing, missing == 1 ? " point" : " points", " to '", path_, "': ",
            earlier_.origin == RowOrigin::outdated
                ? "its rows were simulated with other device settings or another version of nnpa-sim"
                : "its rows are from nnpa-sim's first release, and cannot be checked against this model and "
                  "device",
            "; name another file, or vary only the values that it has");
    return;
  }
  if (!file_) writing([&] { file_.emplace(path_, traces::OutputFile::Kind::log); });
  if (earlier_.whole_bytes < bytes_ &&
      truncate(path_.c_str(), static_cast<off_t>(earlier_.whole_bytes)) != 0) {
    throw Error(ErrorKind::output, text("cannot remove the unfinished last line of '", path_, "'"));
  }
  if (earlier_.whole_bytes == 0) write_line(earlier_.dialect.columns);
  if (earlier_.lacks_line_end && missing != 0) write_line({});
}

void SweepTable::append(const SweepRow& row) {
  std::map<std::string, std::string> by_column{{"status", row.is_valid() ? "ok" : "invalid"},
                                               {"reason", row.is_valid() ? row.warning : row.reason},
                                               {"schema", text(kSweepSchema)},
                                               {"study", fingerprint_.text()}};
  for (std::size_t i = 0; i < row.figures.size(); ++i)
    by_column[sweep_.figures()[i]] = traces::json_number(row.figures[i]);
  const std::vector<std::string> values = sweep_.values(row.point);
  for (std::size_t i = 0; i < values.size(); ++i)
    by_column[traces::printable(sweep_.spec().axes[i].key)] = values[i];
  std::vector<std::string> cells;
  cells.reserve(earlier_.dialect.columns.size());
  for (const std::string& column : earlier_.dialect.columns) cells.push_back(by_column[column]);
  write_line(cells);
}

void SweepTable::write_line(const std::vector<std::string>& cells) {
  const SweepDialect& dialect = earlier_.dialect;
  std::vector<std::string> fields(cells.size());
  std::ranges::transform(cells, fields.begin(),
                         [&](const std::string& cell) { return field_in(dialect, cell); });
  writing([&] {
    file_->write(joined(fields, {&dialect.separator, 1}) + dialect.line_end);
    file_->flush();
  });
}

}  // namespace nnpa
