#include "nnpa/runtime/session/execution/ledger.hpp"

#include <set>

#include "nnpa/runtime/plan/host_cost.hpp"
#include "nnpa/runtime/plan/survey.hpp"

namespace nnpa::execution {
namespace {

// What the plans say about one of the model's nodes, which may have become several operations.
struct Verdict {
  NodeReport report;
  const Node* fused_into = nullptr;
  // The weightiest operation speaks for the node: multiply-adds first, then real work, then the device.
  std::tuple<std::uint64_t, bool, bool> weight;
  bool has_operations = false;
};

std::string precision_of(const passes::Program& program, const plan::PlacedOp& placed) {
  if (placed.form) return placed.form->uses_s8 ? "s8" : "fp16";
  if (std::ranges::count(placed.host_work, sim::HostKernel::matmul_s8, &sim::HostWork::kernel) != 0)
    return "s8";
  switch (const DType dtype = program.dtype(placed.op->outputs[0])) {
    case DType::float32: return "fp32";
    case DType::float64: return "fp64";
    case DType::int8: return "s8";
    case DType::uint8: return "u8";
    default: return dtype_name(dtype);
  }
}

void add_verdicts(const plan::Region& region, std::unordered_map<const Node*, Verdict>& verdicts) {
  for (const Node* node : region.nodes) {
    const bool computes_nothing = plan::is_if(*node) || node == region.barrier;
    const char* reason = plan::is_if(*node)     ? "its branch is planned with the nodes around it"
                         : plan::is_loop(*node) ? "the host runs its body once for each trip"
                         : computes_nothing     ? "its output's shape depends on its data"
                                                : "known when the plan was made, or not needed";
    verdicts.try_emplace(
        node, Verdict{{.unit = computes_nothing ? "host" : "folded", .precision = "fp32", .reason = reason}});
  }
  for (const auto& [node, heir] : region.program.fused_into()) verdicts[node].fused_into = heir;
  for (const plan::PlacedOp& placed : region.placed) {
    Verdict& verdict = verdicts[placed.op->origin.node];
    const bool works = placed.form ? static_cast<bool>(placed.form->run) : !placed.op->is_view();
    const std::tuple weight{plan::multiply_adds(placed.host_work), works, placed.form.has_value()};
    if (verdict.has_operations && weight <= verdict.weight) continue;
    verdict = {.report = {.unit = placed.form ? "nnpa" : "host",
                          .precision = precision_of(region.program, placed),
                          .reason = placed.reason},
               .weight = weight,
               .has_operations = true};
  }
}

// The node whose operations do `node`'s work, if that is another.
const Node* heir_of(const Node* node, const std::unordered_map<const Node*, Verdict>& verdicts) {
  const Node* heir = node;
  for (std::size_t hops = 0; heir != nullptr && hops <= verdicts.size(); ++hops) {
    const Verdict& verdict = verdicts.at(heir);
    if (verdict.has_operations) return heir == node ? nullptr : heir;
    heir = verdict.fused_into;
  }
  return nullptr;
}

}  // namespace

Ledger::Ledger(sim::Simulator& simulator, const std::vector<const Node*>& nodes)
    : simulator_(simulator), nodes_(nodes) {
  for (const Node* node : nodes) entries_[node] = {};
}

void Ledger::begin_run() {
  turn_to(nullptr);
  simulator_.reset();
  regions_.clear();
  for (auto& entry : entries_) entry.second = {};
}

void Ledger::visit(const std::shared_ptr<plan::Region>& region) {
  // A loop whose shapes change makes a plan for each trip; the first few stand for them all.
  constexpr std::size_t kMostKept = 4096;
  if (regions_.size() < kMostKept && std::ranges::find(regions_, region) == regions_.end())
    regions_.push_back(region);
}

void Ledger::turn_to(const Node* node) {
  if (node == current_) return;
  const sim::Totals now = simulator_.totals();
  if (std::exchange(current_, nullptr) != nullptr) {
    current_entry_->layout_time += now.layout - at_turn_.layout;
    current_entry_->time +=
        now.device + now.layout + now.host - at_turn_.device - at_turn_.layout - at_turn_.host;
    simulator_.end_node();
  }
  if (node == nullptr) return;
  current_ = node;
  current_entry_ = &entries_.at(node);
  at_turn_ = now;
  simulator_.begin_node(node->name, node->op);
}

void Ledger::run_on_host(std::string_view what, const std::vector<sim::HostWork>& work) {
  for (const sim::HostWork& part : work) simulator_.run_on_host(traces::HostActivity::compute, what, part);
  current().macs.host += plan::multiply_adds(work);
}

void Ledger::report(Report& report) const {
  std::unordered_map<const Node*, Verdict> verdicts;
  std::set<const plan::TiledWeights*> weights;
  sim::Picoseconds preparation = 0;
  for (const auto& region : regions_) {
    add_verdicts(*region, verdicts);
    for (const std::string& warning : region->program.warnings()) {
      if (std::ranges::count(report.warnings, warning) == 0) report.warnings.push_back(warning);
    }
    for (const plan::PlacedOp& placed : region->placed) {
      if (!placed.form) continue;
      for (const auto& tiled : placed.form->weights)
        preparation += weights.insert(tiled.get()).second ? simulator_.price(tiled->preparation()) : 0;
    }
  }
  if (report.mode != Mode::functional) report.simulated.prepare_s = traces::to_seconds(preparation);

  for (const Node* node : nodes_) {
    if (!verdicts.contains(node)) continue;
    const Node* heir = heir_of(node, verdicts);
    NodeReport& line = report.nodes.emplace_back(verdicts.at(heir != nullptr ? heir : node).report);
    const Entry& entry = entries_.at(node);
    line.name = node->name;
    line.op = node->op;
    line.seconds = traces::to_seconds(entry.time);
    line.layout_seconds = traces::to_seconds(entry.layout_time);
    line.macs = entry.macs;
    line.saturated = entry.saturated;
    line.range_violations = entry.range_violations;
    if (heir != nullptr) {
      line.fused_into = heir->name;
      line.reason = text("fused into '", heir->name, "'");
    }
    if (entry.range_violations != 0) line.reason += "; rerun on the host after a range violation";
    report.macs = {report.macs.fp16 + entry.macs.fp16, report.macs.s8 + entry.macs.s8,
                   report.macs.host + entry.macs.host};
    report.saturated += entry.saturated;
    report.range_violations += entry.range_violations;
    if (entry.saturated != 0) {
      report.warnings.push_back(text("node '", node->name, "': ", entry.saturated,
                                     " values were too large for the device and were saturated"));
    }
  }
}

}  // namespace nnpa::execution
