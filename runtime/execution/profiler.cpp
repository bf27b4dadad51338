#include "nnpa/runtime/execution/profiler.hpp"

#include <utility>

namespace nnpa::execution {
namespace {

/// Work that moves less than its operands hold, such as a look-up in a table, reads no more than it writes.
void limit_to_traffic(std::span<sim::Access> operands, std::uint64_t traffic) {
  std::uint64_t all = 0, written = 0;
  for (const sim::Access& operand : operands) {
    all += operand.bytes;
    if (operand.is_write) written += operand.bytes;
  }
  if (all <= traffic) return;
  for (sim::Access& operand : operands) operand.bytes = std::min(operand.bytes, written);
}

}  // namespace

void Profiler::add_nodes(const std::vector<const Node*>& nodes) {
  nodes_.insert(nodes_.end(), nodes.begin(), nodes.end());
  for (const Node* node : nodes) profiles_[node] = {};
}

void Profiler::begin_run(bool adds) {
  // A run that failed has left its node open, and its end belongs in no later trace.
  current_ = nullptr;
  if (!adds) {
    backend_.reset_clock();
    for (auto& entry : profiles_) entry.second = {};
    regions_of_first_run_ = 0;
  } else if (regions_of_first_run_ == 0) {
    regions_of_first_run_ = regions_.size();
  }
  at_switch_ = backend_.elapsed();
  regions_.resize(regions_of_first_run_);
  visited_.clear();
  turns_.clear();
}

void Profiler::visit(const std::shared_ptr<plan::Region>& region) {
  // A loop whose shapes change makes a plan for each trip; the first few stand for them all.
  constexpr std::size_t kMostRepeats = 4096;
  if (regions_.size() < 2 * profiles_.size() + kMostRepeats && visited_.insert(region.get()).second)
    regions_.push_back(region);
}

void Profiler::book_time(NodeProfile& profile) {
  const backend::Elapsed now = backend_.elapsed();
  profile.layout_time += now.layout - at_switch_.layout;
  profile.host_time += now.host - at_switch_.host;
  profile.time += now.total() - at_switch_.total();
  at_switch_ = now;
}

void Profiler::switch_to(const Node* node) {
  if (node == current_) return;
  if (std::exchange(current_, nullptr) != nullptr) {
    book_time(*current_profile_);
    backend_.end_node();
  }
  if (node == nullptr) return;
  current_ = node;
  current_profile_ = turns_.emplace_back(&profiles_.at(node));
  backend_.begin_node(node->name, node->op);
}

void Profiler::run_on_host(std::string_view what, const std::vector<sim::HostWork>& work,
                           std::span<sim::Access> operands) {
  if (work.empty()) return;
  // The operands go with the part that has the most memory traffic.
  const sim::HostWork& main = *std::ranges::max_element(work, {}, &sim::HostWork::bytes);
  limit_to_traffic(operands, main.bytes);
  for (const sim::HostWork& part : work)
    backend_.run_on_host(traces::HostActivity::compute, what, part,
                         operands.first(&part == &main ? operands.size() : 0));
  current().host_macs += lowering::multiply_adds(work);
}

void Profiler::begin_replay() {
  at_switch_ = {};
  replayed_ = 0;
  for (NodeProfile* profile : turns_) profile->time = profile->layout_time = profile->host_time = 0;
}

double Profiler::end_replayed_node() {
  book_time(*turns_.at(replayed_));
  return static_cast<double>(replayed_++) / static_cast<double>(turns_.size());
}

}  // namespace nnpa::execution
