// Aligned columns and figures, for people to read.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace nnpa::cli {

class Table {
 public:
  /// A character for each column: '<' aligns it left, '>' right. The first row is the headings, if any.
  explicit Table(std::string alignment) : alignment_(std::move(alignment)) {}

  /// Cells may hold any bytes: they are made safe for a terminal.
  void add(std::vector<std::string> cells);
  /// Indented by two spaces.
  std::string render() const;

 private:
  std::string alignment_;
  std::vector<std::vector<std::string>> rows_;
};

/// As "12.5%", or "-" if the whole is zero.
std::string format_share(double part, double whole);
/// As "4.09 G".
std::string format_count(std::uint64_t count);
/// As "5.1 GB", in powers of 1000.
std::string format_bytes(std::uint64_t bytes);
/// To `digits` significant digits.
std::string format_number(double value, int digits = 4);
/// Without an exponent, so that it can be typed again: as "125000" or "7.207".
std::string format_rate(double per_second);
/// As "1 node" or "2 nodes".
std::string count_of(std::uint64_t count, const std::string& noun);

}  // namespace nnpa::cli
