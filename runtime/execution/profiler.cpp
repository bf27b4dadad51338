#include "nnpa/runtime/execution/profiler.hpp"

#include <utility>

namespace nnpa::execution {

Profiler::Profiler(backend::Backend& backend, const std::vector<const Node*>& nodes) : backend_(backend) {
  for (const Node* node : nodes) profiles_[node] = {};
}

void Profiler::begin_run() {
  // A run that failed has left its node open, and its end belongs in no later trace.
  current_ = nullptr;
  backend_.reset_clock();
  regions_.clear();
  for (auto& entry : profiles_) entry.second = {};
}

void Profiler::visit(const std::shared_ptr<plan::Region>& region) {
  // A loop whose shapes change makes a plan for each trip; the first few stand for them all.
  constexpr std::size_t kMostKept = 4096;
  if (regions_.size() < kMostKept && std::ranges::find(regions_, region) == regions_.end())
    regions_.push_back(region);
}

void Profiler::switch_to(const Node* node) {
  if (node == current_) return;
  const backend::Elapsed now = backend_.elapsed();
  if (std::exchange(current_, nullptr) != nullptr) {
    current_profile_->layout_time += now.layout - at_switch_.layout;
    current_profile_->time += now.total() - at_switch_.total();
    backend_.end_node();
  }
  if (node == nullptr) return;
  current_ = node;
  current_profile_ = &profiles_.at(node);
  at_switch_ = now;
  backend_.begin_node(node->name, node->op);
}

void Profiler::run_on_host(std::string_view what, const std::vector<sim::HostWork>& work) {
  for (const sim::HostWork& part : work) backend_.run_on_host(traces::HostActivity::compute, what, part);
  current().host_macs += lowering::multiply_adds(work);
}

}  // namespace nnpa::execution
