// A sweep's CSV file, which grows a row at a time and lets an interrupted sweep go on.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nnpa/runtime/studies/sweep.hpp"
#include "nnpa/traces/output_file.hpp"

namespace nnpa {

constexpr int kSweepSchema = 1;

class SweepTable {
 public:
  /// Reads the rows that `path` already has, and drops a torn last line. Fails, and changes nothing, if the
  /// file holds anything but rows of this study.
  SweepTable(const Sweep& sweep, const std::string& path);

  /// Rows are matched by their values, so a sweep may be given more values later.
  const std::vector<SweepRow>& earlier_rows() const { return earlier_rows_; }
  void append(const SweepRow& row);

 private:
  /// Returns the length of the whole lines.
  std::size_t read_rows(const std::string& path, std::string_view content);
  std::string header() const;
  void write_line(const std::string& line);

  const Sweep& sweep_;
  /// The last two fields of each row: the schema and the sweep's fingerprint.
  std::string row_end_;
  std::vector<SweepRow> earlier_rows_;
  std::optional<traces::OutputFile> file_;
};

}  // namespace nnpa
