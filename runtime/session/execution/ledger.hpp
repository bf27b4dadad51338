// Books simulated time and counts to the model's nodes, and names those nodes in the trace.
#pragma once

#include <memory>
#include <unordered_map>

#include "nnpa/runtime/plan/region.hpp"
#include "nnpa/runtime/session/report.hpp"

namespace nnpa::execution {

class Ledger {
 public:
  struct Entry {
    sim::Picoseconds time = 0, layout_time = 0;
    MacCounts macs;
    std::uint64_t saturated = 0, range_violations = 0;
  };

  Ledger(sim::Simulator& simulator, const std::vector<const Node*>& nodes);

  void begin_run();
  /// Notes that a plan has run. It is kept until the next run, for the report.
  void visit(const std::shared_ptr<plan::Region>& region);
  /// From now on the clock runs for `node`, or for none.
  void turn_to(const Node* node);
  Entry& current() { return *current_entry_; }
  /// Charges the current node for work on the host.
  void run_on_host(std::string_view what, const std::vector<sim::HostWork>& work);

  /// Fills in the nodes, their sums, the one-time work and the warnings.
  void report(Report& report) const;

 private:
  sim::Simulator& simulator_;
  const std::vector<const Node*>& nodes_;
  std::unordered_map<const Node*, Entry> entries_;
  std::vector<std::shared_ptr<plan::Region>> regions_;
  const Node* current_ = nullptr;
  Entry* current_entry_ = nullptr;
  sim::Totals at_turn_;
};

}  // namespace nnpa::execution
