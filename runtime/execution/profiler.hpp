// Books time and counts to the model's nodes, and names those nodes in the trace.
#pragma once

#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "nnpa/runtime/plan/region.hpp"

namespace nnpa::execution {

/// What one of the model's nodes cost in a run.
struct NodeProfile {
  /// The whole time, and the parts of it that went to layout conversions and to computing on the host.
  backend::Picoseconds time = 0, layout_time = 0, host_time = 0;
  std::uint64_t fp16_macs = 0, s8_macs = 0, host_macs = 0;
  std::uint64_t saturated = 0, range_violations = 0;
  /// What made the host compute it again, if anything did.
  const char* fallback_cause = nullptr;
};

class Profiler {
 public:
  explicit Profiler(backend::Backend& backend) : backend_(backend) {}

  /// Each engine that books its time here adds its nodes.
  void add_nodes(const std::vector<const Node*>& nodes);
  const std::vector<const Node*>& nodes() const { return nodes_; }

  /// Unless the run `adds` to the earlier ones, forgets those and resets the backend's clock.
  void begin_run(bool adds);
  /// Notes that a plan has run. It is kept until the next run, for the report.
  void visit(const std::shared_ptr<plan::Region>& region);
  /// Books the time since the last switch to the current node, and makes `node` the current one. It may be
  /// null.
  void switch_to(const Node* node);
  NodeProfile& current() { return *current_profile_; }
  /// Charges the current node for work on the host. `operands` are where its inputs and outputs lie.
  void run_on_host(std::string_view what, const std::vector<sim::HostWork>& work,
                   std::span<sim::Access> operands);

  /// The backend is about to time the last run again, from zero. The nodes' times are then those of the
  /// replay, which calls end_replayed_node wherever the run called Backend::end_node.
  void begin_replay();
  /// Returns the share of the replay that was done before this node.
  double end_replayed_node();

  const NodeProfile& of(const Node* node) const { return profiles_.at(node); }
  /// Where runs were added up, these are the first one's and the latest one's.
  const std::vector<std::shared_ptr<plan::Region>>& regions() const { return regions_; }
  std::span<const std::shared_ptr<plan::Region>> latest_regions() const {
    return std::span(regions_).subspan(regions_of_first_run_);
  }

 private:
  void book_time(NodeProfile& profile);

  backend::Backend& backend_;
  std::vector<const Node*> nodes_;
  std::unordered_map<const Node*, NodeProfile> profiles_;
  std::vector<std::shared_ptr<plan::Region>> regions_;
  /// Zero until another run is added to it.
  std::size_t regions_of_first_run_ = 0;
  std::unordered_set<const plan::Region*> visited_;
  const Node* current_ = nullptr;
  NodeProfile* current_profile_ = nullptr;
  backend::Elapsed at_switch_;
  /// The nodes in the order in which they ran, and how many of them have been replayed.
  std::vector<NodeProfile*> turns_;
  std::size_t replayed_ = 0;
};

}  // namespace nnpa::execution
