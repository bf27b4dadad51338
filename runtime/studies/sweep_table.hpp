// A sweep's CSV file, which grows a row at a time and lets an interrupted sweep go on.
#pragma once

#include <cstdio>
#include <memory>
#include <optional>

#include "nnpa/runtime/studies/sweep_file.hpp"
#include "nnpa/traces/output_file.hpp"

namespace nnpa {

class SweepTable {
 public:
  /// Locks `path`, and reads the rows that it already has. Fails if another sweep has the lock, or the file
  /// holds rows of another study.
  SweepTable(const Sweep& sweep, std::string path);

  const std::vector<SweepRow>& earlier_rows() const { return earlier_.rows; }
  /// What a reader must know about the earlier rows; empty if they are current.
  std::string warning() const;

  /// Call before append(). Drops a torn last line. If the earlier rows are not current, it changes nothing,
  /// and fails unless `missing` is zero.
  void prepare_to_add(std::size_t missing);
  void append(const SweepRow& row);

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  /// Returns what an earlier run left.
  std::string lock_and_read();
  void write_line(const std::vector<std::string>& cells);

  const Sweep& sweep_;
  std::string path_;
  SweepFingerprint fingerprint_;
  /// The lock lasts while this is open.
  std::unique_ptr<std::FILE, Close> locked_;
  std::size_t bytes_ = 0;
  SweepFile earlier_;
  std::optional<traces::OutputFile> file_;
};

}  // namespace nnpa
