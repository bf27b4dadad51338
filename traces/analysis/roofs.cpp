// Compares the times that work would take under each roof.
#include "nnpa/traces/analysis/roofs.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace nnpa::traces {
namespace {

/// A host kernel takes the longer of its arithmetic and its memory traffic, and a call besides. Where the
/// traffic alone needs this share of the time, faster arithmetic would gain little.
constexpr double kMemoryBoundShare = 0.8;

/// Zero if the trace has no such setting, or its value is not a positive number.
double positive_setting(const AnalysisData& analysis, std::string_view key) {
  const std::string text = analysis.setting(key);
  double value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return std::isfinite(value) && value > 0 ? value : 0;
}

double transfer_time(std::uint64_t bytes, double bytes_per_second) {
  return 1e12 * share(static_cast<double>(bytes), bytes_per_second);
}

}  // namespace

MemoryRoofs::MemoryRoofs(const AnalysisData& analysis)
    : accelerators_(analysis.header.accelerators),
      read_port_(analysis.header.peak_read_bytes),
      write_port_(1e9 * positive_setting(analysis, "memory.write_gbps")),
      shared_dram_(analysis.header.peak_dram_bytes *
                   (1 + positive_setting(analysis, "memory.dram_chip_gain") * (accelerators_ - 1))),
      host_cache_(1e9 * positive_setting(analysis, "host.cache_gbps")),
      host_dram_(1e9 * positive_setting(analysis, "host.dram_gbps")) {}

double MemoryRoofs::dram_time(const InstructionTotals& totals) const {
  return transfer_time(totals.dram_bytes, shared_dram_ / accelerators_);
}

double MemoryRoofs::reading_time(const InstructionTotals& totals) const {
  return std::max(transfer_time(totals.bytes_read, read_port_), dram_time(totals));
}

bool MemoryRoofs::dram_limits(const InstructionTotals& totals) const {
  return dram_time(totals) > std::max(transfer_time(totals.bytes_read, read_port_),
                                      transfer_time(totals.bytes_written, write_port_));
}

bool MemoryRoofs::dram_limits(const HostEvent& event) const {
  const double dram = transfer_time(event.dram_bytes, host_dram_);
  const double cache = transfer_time(event.bytes - std::min(event.bytes, event.dram_bytes), host_cache_);
  return dram > cache && dram + cache >= kMemoryBoundShare * static_cast<double>(event.duration);
}

}  // namespace nnpa::traces
