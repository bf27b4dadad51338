// A sweep's CSV file, which grows a row at a time and lets an interrupted sweep go on.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nnpa/runtime/studies/sweep.hpp"
#include "nnpa/runtime/studies/sweep_fingerprint.hpp"
#include "nnpa/traces/output_file.hpp"

namespace nnpa {

constexpr int kSweepSchema = 1;

class SweepTable {
 public:
  /// Reads the rows that `path` already has. Fails if the file holds anything but rows of this study.
  SweepTable(const Sweep& sweep, std::string path);

  /// Rows are matched by their values, so a sweep may be given more values later.
  const std::vector<SweepRow>& earlier_rows() const { return earlier_rows_; }
  /// What a reader must know about the earlier rows; empty if they are current.
  std::string warning() const;

  /// Call before append(). Drops a torn last line. If the earlier rows are not current, it changes nothing,
  /// and fails unless `missing` is zero.
  void prepare_to_add(std::size_t missing);
  void append(const SweepRow& row);

 private:
  void read_rows(std::string_view content);
  void check_origin(std::size_t line, const std::string& schema, const std::string& fingerprint);
  std::string header() const;
  void write_line(const std::string& line);

  const Sweep& sweep_;
  std::string path_;
  SweepFingerprint fingerprint_;
  /// The origin of the rows that were read, and the last one's fingerprint.
  RowOrigin origin_ = RowOrigin::current;
  std::optional<std::string> earlier_fingerprint_;
  /// The length of the file, and of its whole lines.
  std::size_t bytes_ = 0, whole_bytes_ = 0;
  std::vector<SweepRow> earlier_rows_;
  std::optional<traces::OutputFile> file_;
};

}  // namespace nnpa
