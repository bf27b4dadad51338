// The bandwidths of the cache and of DRAM that a trace's header gives, and which of them limits some work.
#pragma once

#include "nnpa/traces/analysis/analyzer.hpp"

namespace nnpa::traces {

class MemoryRoofs {
 public:
  MemoryRoofs() = default;
  explicit MemoryRoofs(const AnalysisData& analysis);

  /// What DRAM gives all the accelerators together, in bytes per second. Zero if the trace does not say.
  double shared_dram() const { return shared_dram_; }

  /// The picoseconds that the lower roof gives an instruction's reads, summed over the accelerators.
  double reading_time(const InstructionTotals& totals) const;
  /// Whether DRAM needs longer for its part of an instruction's bytes than the ports need for all of them.
  bool dram_limits(const InstructionTotals& totals) const;
  /// Whether memory explains the time of host work, and DRAM most of that.
  bool dram_limits(const HostEvent& event) const;

 private:
  double dram_time(const InstructionTotals& totals) const;

  double accelerators_ = 1;
  /// Bytes per second.
  double read_port_ = 0, write_port_ = 0, shared_dram_ = 0, host_cache_ = 0, host_dram_ = 0;
};

}  // namespace nnpa::traces
