#include "nnpa/runtime/session/node_reports.hpp"

#include "nnpa/runtime/plan/compiled_names.hpp"

namespace nnpa {
namespace {

// What the plans say about one of the model's nodes, which may have become several operations.
struct NodeSummary {
  NodeReport report;
  const Node* fused_into = nullptr;
  // The report describes the node by its most important operation. That is the one with the most
  // multiply-adds; among equals, one that computes goes before a view, and then one on the device before one
  // on the host, and last the one that moves the most bytes there.
  std::tuple<std::uint64_t, bool, bool, std::uint64_t> importance;
  bool has_operations = false;
  // The bytes moved by the operation that `report.host_reason` is about.
  std::uint64_t largest_on_host = 0;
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

NodeReport::Operation describe_operation(const passes::Program& program, const plan::PlacedOp& placed) {
  const passes::Origin& origin = placed.op->origin;
  return {.op = origin.compiled ? origin.compiled->type : origin.node->op,
          .name = origin.compiled ? origin.compiled->name : origin.node->name,
          .unit = placed.form ? "nnpa" : "host",
          .precision = precision_of(program, placed),
          .renamed = origin.compiled && plan::is_renamed(*origin.compiled, *origin.node),
          .pinned_to_device = origin.pin.on_device};
}

void add_operation(const passes::Program& program, const plan::PlacedOp& placed, NodeSummary& summary) {
  NodeReport& report = summary.report;
  const NodeReport::Operation operation = describe_operation(program, placed);
  // Several operations may go by one name, and a loop's body may have a plan for each trip.
  if (std::ranges::count(report.operations, operation) == 0) report.operations.push_back(operation);

  const bool works = placed.form ? static_cast<bool>(placed.form->run) : !placed.op->is_view();
  std::uint64_t size = 0;
  if (works && !placed.form) {
    for (const sim::HostWork& work : placed.host_work) size += work.bytes;
    if (size > summary.largest_on_host) {
      summary.largest_on_host = size;
      report.host_reason = placed.reason;
    }
  }
  const std::tuple importance{lowering::multiply_adds(placed.host_work), works, placed.form.has_value(),
                              placed.op->origin.compiled ? 0 : size};
  if (summary.has_operations && importance <= summary.importance) return;
  summary.importance = importance;
  summary.has_operations = true;
  report.unit = operation.unit;
  report.precision = operation.precision;
  report.reason = placed.reason;
}

void add_shapes(const plan::Region& region, std::unordered_map<const Node*, NodeSummary>& summaries) {
  std::unordered_map<std::string_view, const Node*> producers;
  for (const Node* node : region.nodes) {
    if (!node->outputs.empty() && !node->outputs[0].empty()) producers.emplace(node->outputs[0], node);
  }
  for (std::size_t i = 0; i < region.program.value_count(); ++i) {
    const passes::Value& value = region.program[static_cast<passes::ValueId>(i)];
    const auto producer = producers.find(value.name);
    if (producer == producers.end()) continue;
    summaries.at(producer->second).report.shape = value.operand.type.shape;
    producers.erase(producer);
  }
}

void add_summaries(const plan::Region& region, std::unordered_map<const Node*, NodeSummary>& summaries) {
  for (const Node* node : region.nodes) {
    const bool computes_nothing = plan::is_if(*node) || node == region.barrier;
    const char* reason = plan::is_if(*node)     ? "its branch is planned with the nodes around it"
                         : plan::is_loop(*node) ? "the host runs its body once for each trip"
                         : computes_nothing     ? "its output's shape depends on its data"
                                                : "known when the plan was made, or not needed";
    summaries.try_emplace(
        node,
        NodeSummary{{.unit = computes_nothing ? "host" : "folded", .precision = "fp32", .reason = reason}});
  }
  for (const auto& [node, target] : region.program.fused_into()) summaries[node].fused_into = target;
  for (const plan::PlacedOp& placed : region.placed)
    add_operation(region.program, placed, summaries[placed.op->origin.node]);
  add_shapes(region, summaries);
}

// The node whose operations do `node`'s work, if that is another.
const Node* fusion_target(const Node* node, const std::unordered_map<const Node*, NodeSummary>& summaries) {
  const Node* target = node;
  for (std::size_t hops = 0; target != nullptr && hops <= summaries.size(); ++hops) {
    const NodeSummary& summary = summaries.at(target);
    if (summary.has_operations) return target == node ? nullptr : target;
    target = summary.fused_into;
  }
  return nullptr;
}

}  // namespace

void report_nodes(const execution::Profiler& profiler, std::span<const std::shared_ptr<plan::Region>> regions,
                  Report& report) {
  std::unordered_map<const Node*, NodeSummary> summaries;
  for (const auto& region : regions) {
    add_summaries(*region, summaries);
    for (const std::string& warning : region->program.warnings()) {
      if (std::ranges::count(report.warnings, warning) == 0) report.warnings.push_back(warning);
    }
  }

  for (const Node* node : profiler.nodes()) {
    if (!summaries.contains(node)) continue;
    const Node* target = fusion_target(node, summaries);
    NodeReport& line = report.nodes.emplace_back(summaries.at(target != nullptr ? target : node).report);
    const execution::NodeProfile& profile = profiler.of(node);
    line.name = node->name;
    line.op = node->op;
    line.seconds = traces::to_seconds(profile.time);
    line.layout_seconds = traces::to_seconds(profile.layout_time);
    line.host_seconds = traces::to_seconds(profile.host_time);
    line.macs = {profile.fp16_macs, profile.s8_macs, profile.host_macs};
    line.saturated = profile.saturated;
    line.range_violations = profile.range_violations;
    line.shape = summaries.at(node).report.shape;
    if (line.unit != "nnpa" || target != nullptr) line.host_reason.clear();
    // A part of the node may have gone into another, as a QLinearAdd's quantizer goes into the next product.
    if (const Node* taker = summaries.at(node).fused_into;
        target == nullptr && taker != nullptr && report.stack == StackKind::nnpa_sim) {
      const Node* last = fusion_target(taker, summaries);
      const NodeReport& whole = summaries.at(last != nullptr ? last : taker).report;
      if (whole.unit == "nnpa")
        line.operations.push_back({node->op, node->name, whole.unit, whole.precision});
    }
    if (target != nullptr) {
      line.operations.clear();
      line.fused_into = target->name;
      line.reason = text("fused into '", target->name, "'");
    }
    if (profile.fallback_cause != nullptr) {
      line.reason += text("; rerun on the host after ", profile.fallback_cause);
    } else if (profile.range_violations != 0) {
      line.reason += "; it had a range violation";
      report.warnings.push_back(text("node '", node->name,
                                     "': a range violation: its numbers do not fit the "
                                     "device, and this stack goes on with what the device gave"));
    }
    report.macs = {report.macs.fp16 + line.macs.fp16, report.macs.s8 + line.macs.s8,
                   report.macs.host + line.macs.host};
    report.saturated += profile.saturated;
    report.range_violations += profile.range_violations;
    if (profile.saturated != 0) {
      report.warnings.push_back(
          text("node '", node->name, "': ", profile.saturated, " values were too large for the device",
               report.stack == StackKind::nnpa_sim ? ", so the host did the work" : " and were saturated"));
    }
  }
}

Strings pin_warnings(const execution::Engine& engine, const Report& report) {
  std::unordered_map<std::string_view, const NodeReport*> lines;
  for (const NodeReport& line : report.nodes) lines.emplace(line.name, &line);
  const auto outcome = [&](const Node& node) -> plan::NodeOutcome {
    const auto found = lines.find(node.name);
    if (found == lines.end()) return {};
    const NodeReport& line = *found->second;
    const bool on_device =
        line.unit == "nnpa" || std::ranges::count(line.operations, "nnpa", &NodeReport::Operation::unit) != 0;
    return {line.unit != "folded", on_device, line.precision == "s8", line.reason};
  };
  return engine.planner().pins().warnings(outcome);
}

}  // namespace nnpa
