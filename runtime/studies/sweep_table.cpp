// Writes and reads a sweep's rows, one to a line.
#include "nnpa/runtime/studies/sweep_table.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <map>
#include <set>

#include "nnpa/runtime/graph/input_file.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/session/writing.hpp"
#include "nnpa/runtime/studies/sweep_numbers.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa {
namespace {

constexpr std::string_view kNameAnotherFile = "; remove it, or name another file";

/// A negative number is no formula.
std::string table_field(const std::string& text) {
  return parse_figure(text) ? text : traces::csv_field(traces::printable(text));
}

std::vector<std::string> split_fields(std::string_view line) {
  std::vector<std::string> fields(1);
  bool quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == ',' && !quoted) {
      fields.emplace_back();
    } else if (line[i] != '"') {
      fields.back() += line[i];
    } else {
      // The second quote of a doubled pair stands for itself.
      if (!quoted && i > 0 && line[i - 1] == '"') fields.back() += '"';
      quoted = !quoted;
    }
  }
  return fields;
}

/// What an earlier run left. Standard output is never that, even when it goes to a file.
std::string earlier_content(const std::string& path) {
  struct stat status{};
  const bool is_stream = path == "-" || path.starts_with("/dev/std") || path.starts_with("/dev/fd/");
  if (is_stream || stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return "";
  const InputFile file(path);
  return file.read(0, file.size());
}

}  // namespace

SweepTable::SweepTable(const Sweep& sweep, std::string path)
    : sweep_(sweep), path_(std::move(path)), fingerprint_(sweep) {
  const std::string content = earlier_content(path_);
  bytes_ = content.size();
  whole_bytes_ = content.rfind('\n') + 1;
  read_rows(content);
}

std::string SweepTable::warning() const {
  if (origin_ == RowOrigin::current) return "";
  if (origin_ == RowOrigin::outdated) {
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
  if (origin_ != RowOrigin::current) {
    require(missing == 0, "cannot add ", missing, missing == 1 ? " point" : " points", " to '", path_, "': ",
            origin_ == RowOrigin::outdated
                ? "its rows were simulated with other device settings or another version of nnpa-sim"
                : "its rows are from nnpa-sim's first release, and cannot be checked against this model and "
                  "device",
            "; name another file, or vary only the values that it has");
    return;
  }
  writing([&] { file_.emplace(path_, traces::OutputFile::Kind::log); });
  if (whole_bytes_ < bytes_ && truncate(path_.c_str(), static_cast<off_t>(whole_bytes_)) != 0) {
    throw Error(ErrorKind::output, text("cannot remove the unfinished last line of '", path_, "'"));
  }
  if (whole_bytes_ == 0) write_line(header());
}

void SweepTable::check_origin(std::size_t line, const std::string& schema, const std::string& fingerprint) {
  require(schema == text(kSweepSchema), "'", path_, "', line ", line, ": the row has format version '",
          traces::printable(schema), "', and this nnpa-sim reads ", kSweepSchema);
  if (fingerprint == earlier_fingerprint_) return;
  const RowOrigin origin = fingerprint_.origin_of(fingerprint);
  require(origin != RowOrigin::foreign, "'", path_, "', line ", line,
          ": the row is from another model, device or set of options", kNameAnotherFile);
  // Rows that are not current can be set side by side only if they were all made alike.
  require(!earlier_fingerprint_ || (origin == RowOrigin::current && origin_ == RowOrigin::current), "'",
          path_, "', line ", line,
          ": the row was not simulated with the same device settings and version as those before it");
  origin_ = origin;
  earlier_fingerprint_ = fingerprint;
}

std::string SweepTable::header() const {
  std::string line;
  for (const SweepAxis& axis : sweep_.spec().axes) line += table_field(axis.key) + ',';
  return text(line, "status,", joined(Sweep::figure_names(), ","), ",reason,schema,study");
}

void SweepTable::read_rows(std::string_view content) {
  const std::vector<SweepAxis>& axes = sweep_.spec().axes;
  const std::size_t figures = Sweep::figure_names().size();
  const std::string columns = header();
  const std::string_view first_line = content.substr(0, content.find_first_of("\r\n"));
  require(whole_bytes_ == 0 ? columns.starts_with(content) : first_line == columns, "'", path_,
          "' exists and does not have this sweep's columns", kNameAnotherFile);

  std::vector<std::map<std::string, std::size_t>> places(axes.size());
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    for (std::size_t i = 0; i < axes[axis].values.size(); ++i) {
      places[axis].emplace(split_fields(table_field(axes[axis].values[i])).front(), i);
    }
  }
  std::set<std::size_t> seen;
  std::size_t number = 0;
  for (std::string& line : split_list(content.substr(0, whole_bytes_), "\n")) {
    ++number;
    if (line.ends_with('\r')) line.pop_back();
    // The files of several shards may simply have been joined.
    if (line.empty() || line == columns) continue;
    const std::vector<std::string> fields = split_fields(line);
    require(fields.size() == axes.size() + figures + 4, "'", path_, "', line ", number,
            ": the row is damaged");
    check_origin(number, fields[fields.size() - 2], fields.back());
    SweepRow row{.reason = fields[axes.size() + figures + 1]};
    for (std::size_t i = 0; i < figures && fields[axes.size()] == "ok"; ++i) {
      const auto figure = parse_figure(fields[axes.size() + 1 + i]);
      require(figure.has_value(), "'", path_, "', line ", number, ": ", Sweep::figure_names()[i],
              " is not a number");
      row.figures.push_back(*figure);
    }
    std::size_t axis = 0;
    for (; axis < axes.size() && places[axis].contains(fields[axis]); ++axis) {
      row.point = row.point * axes[axis].values.size() + places[axis].at(fields[axis]);
    }
    if (axis == axes.size() && seen.insert(row.point).second) earlier_rows_.push_back(std::move(row));
  }
}

void SweepTable::append(const SweepRow& row) {
  std::string line;
  for (const std::string& value : sweep_.values(row.point)) line += table_field(value) + ',';
  line += row.is_valid() ? "ok" : "invalid" + std::string(Sweep::figure_names().size(), ',');
  for (const double figure : row.figures) line += ',' + traces::json_number(figure);
  write_line(text(line, ",", table_field(row.reason), ",", kSweepSchema, ",", fingerprint_.text()));
}

void SweepTable::write_line(const std::string& line) {
  writing([&] {
    file_->write(line + '\n');
    file_->flush();
  });
}

}  // namespace nnpa
