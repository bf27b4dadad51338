// What a node, an operator or a whole trace cost, and the figures that reports derive from it.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "nnpa/traces/analysis/trace_analysis.hpp"
#include "nnpa/traces/event_names.hpp"

namespace nnpa::traces {

/// Times are picoseconds. Doubles hold them exactly for over two simulated hours, and never overflow.
struct TraceCost {
  double total = 0;
  /// Instructions that compute. Their call overhead, their waiting and the `limited_by` times add up to this.
  double device = 0;
  double overhead = 0, waiting = 0;
  /// Each instruction's working time goes to the unit that was busy longest during it.
  std::array<double, kUnits> limited_by{};
  /// The same for units that the trace has and this build lacks: those that move bytes, and the others.
  double limited_by_unknown_transfer = 0, limited_by_unknown_compute = 0;
  /// The part of the arrays' `limited_by` that the instructions would save if they had no padding.
  double padding = 0;
  double layout_on_host = 0, layout_on_device = 0;
  double host = 0;
  /// The parts in which DRAM set the pace: of the mover's and the write-back unit's `limited_by`, and of the
  /// three times above.
  double dram_reading = 0, dram_writing = 0, dram_layout_on_host = 0, dram_layout_on_device = 0,
         dram_host = 0;

  double runs = 0, instructions = 0;
  double fp16_macs = 0, s8_macs = 0, host_macs = 0, issued_macs = 0;
  double bytes_read = 0, bytes_written = 0, host_bytes = 0;
  double device_dram_bytes = 0, host_dram_bytes = 0;

  TraceCost& operator+=(const TraceCost& other);

  double limited(Unit unit) const { return limited_by[index_of(unit)]; }
  double layout() const { return layout_on_host + layout_on_device; }
  double dram_time_on_device() const { return dram_reading + dram_writing + dram_layout_on_device; }
  double dram_time_on_host() const { return dram_host + dram_layout_on_host; }
  double dram_bytes() const { return device_dram_bytes + host_dram_bytes; }
  double padding_macs() const;
  /// "compute", "memory", "overhead" or "host"; "none" if the trace shows no work.
  std::string_view bound() const;
  /// Whether DRAM set the pace for most of the time that bound() names.
  bool is_dram_bound() const;
};

constexpr double seconds(double picoseconds) { return picoseconds / 1e12; }
constexpr double share(double part, double whole) { return whole > 0 ? part / whole : 0; }

/// A figure of a TraceCost, in seconds if its key ends in "_s".
struct CostFigure {
  std::string_view key, label;
  double CostFigures::* field;
  double (*of)(const TraceCost&);
};

/// Every figure that JSON and CSV give.
std::span<const CostFigure> figures();
/// Those among them that add up to the total time, one cause each.
std::span<const CostFigure> time_parts();

}  // namespace nnpa::traces
