// Reads the CSV file that an earlier run of a sweep left, also after a spreadsheet has saved it again.
#pragma once

#include <string>
#include <vector>

#include "nnpa/runtime/studies/sweep.hpp"
#include "nnpa/runtime/studies/sweep_fingerprint.hpp"

namespace nnpa {

constexpr int kSweepSchema = 1;

/// How a file spells its rows, so that more can be added in the same way.
struct SweepDialect {
  /// In the file's order, with those that the user has added.
  std::vector<std::string> columns;
  char separator = ',', decimal_mark = '.';
  std::string line_end = "\n";
};

struct SweepFile {
  SweepDialect dialect;
  /// Rows are matched by their values, so a sweep may be given more values later.
  std::vector<SweepRow> rows;
  RowOrigin origin = RowOrigin::current;
  /// The length of the file without a last line that was cut short. It is zero if there is no header.
  std::size_t whole_bytes = 0;
  bool lacks_line_end = false;
};

/// Fails, with the line and the cause, if `content` has rows of another study or lacks a part of its own.
SweepFile read_sweep_file(std::string_view content, const Sweep& sweep, const SweepFingerprint& fingerprint);

}  // namespace nnpa
