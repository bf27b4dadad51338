#include "nnpa/runtime/cli/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "nnpa/traces/text.hpp"

namespace nnpa::cli {
namespace {

// A longer cell pushes the rest of its own row along, and no other's.
constexpr std::size_t kWidestColumn = 72;

/// In characters, not bytes of UTF-8.
std::size_t width_of(const std::string& cell) {
  return std::ranges::count_if(cell, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

void Table::add(std::vector<std::string> cells) {
  cells.resize(alignment_.size());
  for (std::string& cell : cells) cell = traces::printable(cell);
  rows_.push_back(std::move(cells));
}

std::string Table::render() const {
  std::vector<std::size_t> widths(alignment_.size());
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], std::min(width_of(row[i]), kWidestColumn));
  }
  std::string lines;
  for (const auto& row : rows_) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - std::min(widths[i], width_of(row[i])), ' ');
      line.append("  ").append(alignment_[i] == '<' ? row[i] + padding : padding + row[i]);
    }
    lines.append(line, 0, line.find_last_not_of(' ') + 1).push_back('\n');
  }
  return lines;
}

std::string format_share(double part, double whole) {
  return whole > 0 ? fmt::format("{:.1f}%", 100 * part / whole) : "-";
}

std::string format_count(std::uint64_t count) {
  if (count < 1000) return std::to_string(count);
  auto value = static_cast<double>(count) / 1000;
  std::string_view units = "kMGTPE";
  for (; value >= 999.5; units.remove_prefix(1)) value /= 1000;
  return fmt::format("{:.3g} {}", value, units[0]);
}

std::string format_bytes(std::uint64_t bytes) { return format_count(bytes) + (bytes < 1000 ? " B" : "B"); }

std::string format_number(double value, int digits) {
  // A NaN's sign means nothing, and differs from one processor to another.
  return std::isnan(value) ? "nan" : fmt::format("{:.{}g}", value, digits);
}

std::string format_rate(double per_second) {
  return per_second >= 1000 ? fmt::format("{:.0f}", per_second) : format_number(per_second);
}

std::string count_of(std::uint64_t count, const std::string& noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace nnpa::cli
