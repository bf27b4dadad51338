// Books time and counts to the model's nodes, and names those nodes in the trace.
#pragma once

#include <memory>
#include <unordered_map>

#include "nnpa/runtime/plan/region.hpp"

namespace nnpa::execution {

/// What one of the model's nodes cost in a run.
struct NodeProfile {
  /// The whole time, and the part of it that went to layout conversions.
  backend::Picoseconds time = 0, layout_time = 0;
  std::uint64_t fp16_macs = 0, s8_macs = 0, host_macs = 0;
  std::uint64_t saturated = 0, range_violations = 0;
};

class Profiler {
 public:
  Profiler(backend::Backend& backend, const std::vector<const Node*>& nodes);

  /// Forgets the last run, and resets the backend's clock.
  void begin_run();
  /// Notes that a plan has run. It is kept until the next run, for the report.
  void visit(const std::shared_ptr<plan::Region>& region);
  /// Books the time since the last switch to the current node, and makes `node` the current one. It may be
  /// null.
  void switch_to(const Node* node);
  NodeProfile& current() { return *current_profile_; }
  /// Charges the current node for work on the host.
  void run_on_host(std::string_view what, const std::vector<sim::HostWork>& work);

  const NodeProfile& of(const Node* node) const { return profiles_.at(node); }
  const std::vector<std::shared_ptr<plan::Region>>& regions() const { return regions_; }

 private:
  backend::Backend& backend_;
  std::unordered_map<const Node*, NodeProfile> profiles_;
  std::vector<std::shared_ptr<plan::Region>> regions_;
  const Node* current_ = nullptr;
  NodeProfile* current_profile_ = nullptr;
  backend::Elapsed at_switch_;
};

}  // namespace nnpa::execution
