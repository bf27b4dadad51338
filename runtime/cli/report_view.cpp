#include "nnpa/runtime/cli/report_view.hpp"

#include <cmath>

#include "nnpa/runtime/cli/plan_view.hpp"
#include "nnpa/runtime/cli/table.hpp"
#include "nnpa/runtime/cli/value_summary.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::cli {
namespace {

using traces::format_time;

std::string format_energy(double joules) {
  if (joules >= 0.9995) return format_number(joules, joules < 999 ? 3 : 6) + " J";
  return joules >= 0.9995e-3 ? format_number(joules * 1e3, 3) + " mJ"
                             : format_number(joules * 1e6, 3) + " uJ";
}

std::string view_caveats(const Report& report) {
  std::string lines;
  if (report.simulated.device_s > 0) lines += view_extrapolation(report.extrapolated_share);
  if (report.energy_j > 0)
    lines += text("  energy, from assumed costs: ", format_energy(report.energy_j), "\n");
  return lines;
}

std::string software_of(StackKind stack) {
  return stack == StackKind::nnpa_sim ? "nnpa-sim's own runtime" : to_text(stack);
}

std::string view_memory(const Report::Simulated& time) {
  std::string lines;
  if (time.cold_s > 0)
    lines += text("  the first inference, with a cold cache: ", format_time(time.cold_s), "\n");
  if (time.dram_bytes > 0)
    lines += text("  DRAM traffic of a warm one: ", format_bytes(time.dram_bytes), "\n");
  return lines;
}

}  // namespace

std::string view_extrapolation(double share) {
  return text("  ", format_share(share, 1),
              " of the accelerator's time is extrapolated beyond what was measured on hardware\n");
}

std::string view_title(const Model& model, const Report& report) {
  return traces::printable(text(model.name(), " on ", report.device_name, ", stack ", to_text(report.stack),
                                ", placement ", to_text(report.placement), ", ", to_text(report.mode),
                                " mode")) +
         '\n';
}

std::string view_inputs(const Model& model, const GatheredInputs& inputs, std::uint64_t seed) {
  if (inputs.tensors.empty()) return "";
  std::vector<std::vector<std::string>> rows;
  for (const ValueInfo& input : model.inputs()) {
    if (!inputs.tensors.contains(input.name)) continue;
    const std::string type = inputs.tensors.at(input.name).type().describe();
    const bool generated = inputs.generated.contains(input.name);
    const std::string declared = input.describe() == type ? "" : " as " + input.describe();
    rows.push_back({input.name, type, generated ? text("generated from seed ", seed, declared) : "given"});
  }
  // A decoder has two inputs for each layer's cache, all alike.
  constexpr std::ptrdiff_t kMostAlike = 4;
  Table table("<<<");
  for (auto row = rows.begin(); row != rows.end();) {
    const auto unlike = std::find_if(
        row, rows.end(), [&](const auto& other) { return other[1] != (*row)[1] || other[2] != (*row)[2]; });
    const std::ptrdiff_t count = unlike - row > kMostAlike ? unlike - row : 1;
    table.add(
        {count > 1 ? text(row->front(), " and ", count - 1, " more") : row->front(), (*row)[1], (*row)[2]});
    row += count;
  }
  return "\nInputs\n" + table.render();
}

std::string view_outputs(const std::vector<Output>& outputs, Mode mode) {
  Table table("<<<");
  for (const Output& output : outputs) {
    const bool is_tensor = output.map_keys.empty();
    table.add({output.name,
               is_tensor ? output.tensor.type().describe()
                         : count_of(output.tensor.size() / output.map_keys.size(), "map"),
               mode == Mode::timing ? "not computed in timing mode" : summarize_values(output)});
  }
  return "\nOutputs\n" + table.render();
}

std::string view_latency(const Report& report) {
  if (report.mode == Mode::functional) return "";
  const Report::Simulated& time = report.simulated;
  Table table("<>><");
  const auto add = [&](const std::string& label, double seconds) {
    constexpr double kBarWidth = 40;
    const std::string bar(
        time.total_s > 0 ? std::lround(kBarWidth * std::clamp(seconds / time.total_s, 0.0, 1.0)) : 0, '#');
    table.add({label, format_time(seconds), format_share(seconds, time.total_s), bar});
  };
  add("accelerator", time.device_s);
  add("layout conversion", time.layout_s);
  add("host", time.host_s);
  return text(
      "\nSimulated latency: ", format_time(time.total_s), " with ", software_of(report.stack),
      time.prepare_s > 0 ? text(", after ", format_time(time.prepare_s), " to prepare the weights once") : "",
      "\n", table.render(), view_memory(time), view_caveats(report));
}

std::string view_offload(const Report& report) {
  const auto nodes_on = [&](std::string_view unit) {
    return std::ranges::count(report.nodes, unit, &NodeReport::unit);
  };
  std::string lines = text("\nNodes: ", nodes_on("nnpa"), " on the accelerator, ", nodes_on("host"),
                           " on the host, ", nodes_on("folded"), " folded\n");
  const MacCounts& macs = report.macs;
  if (macs.total() == 0) return lines;
  const auto share = [&](std::uint64_t part) {
    return format_share(static_cast<double>(part), static_cast<double>(macs.total()));
  };
  return text(lines, "Multiply-adds: ", format_count(macs.total()), ", ", share(macs.fp16 + macs.s8),
              " offloaded",
              macs.s8 > 0 ? text(" (", share(macs.fp16), " in fp16, ", share(macs.s8), " in s8)") : "", "\n");
}

std::string view_costliest_nodes(const Report& report, std::size_t count) {
  std::vector<const NodeReport*> nodes;
  for (const NodeReport& node : report.nodes) {
    if (node.seconds > 0) nodes.push_back(&node);
  }
  if (nodes.empty() || count == 0) return "";
  std::ranges::stable_sort(nodes, std::greater(), &NodeReport::seconds);
  nodes.resize(std::min(nodes.size(), count));
  Table table("<<<<>>>");
  table.add({"node", "op", "unit", "precision", "time", "share", "on host"});
  for (const NodeReport* node : nodes)
    table.add({node->name, node->op, unit_label(*node), node->precision, format_time(node->seconds),
               format_share(node->seconds, report.simulated.total_s),
               node->host_seconds > 0 ? format_time(node->host_seconds) : "-"});
  return "\nCostliest nodes\n" + table.render();
}

std::string view_counters(const Report& report) {
  const Counters& counters = report.counters;
  Table table("<>");
  table.add({"instructions", text(counters.instructions)});
  table.add({"cycles", text(counters.cycles)});
  table.add({"bytes read", text(counters.bytes_read)});
  table.add({"bytes written", text(counters.bytes_written)});
  table.add({"bytes to and from DRAM", text(counters.dram_bytes)});
  Table events("<>");
  for (const auto& [event, count] : report.perf_events) events.add({event, text(count)});
  return text("\nCounters of the accelerator\n", table.render(),
              report.perf_events.empty() ? "" : "\nAs Linux's perf names them\n", events.render());
}

std::string view_shared_use(const Report& report) {
  if (!report.shared_use) return "";
  const SharedUse& use = *report.shared_use;
  Table table("<<");
  table.add({"throughput", format_number(use.requests_per_s, 6) + " requests/s"});
  table.add({"latency", text("p50 ", format_time(use.p50_s), ", p99 ", format_time(use.p99_s), ", mean ",
                             format_time(use.mean_s), ", max ", format_time(use.max_s))});
  table.add({"mean wait", text(format_time(use.mean_waiting_s), " for the accelerator, ",
                               format_time(use.mean_queueing_s), " for a core")});
  table.add({"accelerator busy", format_share(use.utilisation, 1)});
  return text(
      "\nShared use: ", count_of(use.requests, "request"), " on ", count_of(use.cores, "core"),
      use.arrival_rate > 0 ? text(", arriving at ", use.arrival_rate, " a second") : ", in a closed loop",
      "\n", table.render());
}

std::string view_range_problems(const Report& report) {
  if (report.saturated == 0 && report.range_violations == 0) return "";
  Table table("<>>");
  table.add({"node", "saturated values",
             report.stack == StackKind::nnpa_sim ? "reruns on the host" : "range violations"});
  for (const NodeReport& node : report.nodes) {
    if (node.saturated > 0 || node.range_violations > 0)
      table.add({node.name, text(node.saturated), text(node.range_violations)});
  }
  return "\nOut of the accelerator's range\n" + table.render();
}

}  // namespace nnpa::cli
