#include "nnpa/runtime/cli/plan_view.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "nnpa/runtime/cli/table.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::cli {
namespace {

/// What is left of sums of picoseconds after subtracting them as seconds.
constexpr double kRoundingSeconds = 0.5e-12;

/// A reason without the details that differ from node to node.
std::string cause_of(const std::string& reason) {
  const std::string cause = reason.substr(0, std::min(reason.find(": "), reason.find("; ")));
  return cause.empty() ? "it qualifies" : cause;
}

struct ReasonTotal {
  std::string place, cause;
  double seconds = 0;
  std::size_t nodes = 0;
  std::map<std::string, double> seconds_by_op;

  std::string costliest_ops() const {
    constexpr std::size_t kMostNamed = 3;
    std::multimap<double, std::string, std::greater<>> by_time;
    for (const auto& [op, time] : seconds_by_op) by_time.emplace(time, op);
    std::vector<std::string> ops;
    for (const auto& entry : by_time) {
      if (ops.size() <= kMostNamed) ops.push_back(ops.size() < kMostNamed ? entry.second : "...");
    }
    return joined(ops);
  }
};

/// The costliest first.
std::vector<ReasonTotal> sum_by_reason(const Report& report) {
  std::map<std::pair<std::string, std::string>, ReasonTotal> totals;
  for (const NodeReport& node : report.nodes) {
    const auto add = [&](const std::string& place, const std::string& reason, double seconds) {
      if (seconds < kRoundingSeconds) return;
      const std::string cause = cause_of(reason);
      ReasonTotal& total = totals.try_emplace({place, cause}, ReasonTotal{place, cause}).first->second;
      total.seconds += seconds;
      total.seconds_by_op[node.op] += seconds;
      ++total.nodes;
    };
    const bool is_on_device = node.unit == "nnpa";
    const std::string beside =
        node.host_reason.empty() ? "buffers and other work around the instructions" : node.host_reason;
    add("nnpa", is_on_device ? node.reason : "part of a node that is mainly on the host",
        node.seconds - node.layout_seconds - node.host_seconds);
    add("host", is_on_device ? beside : node.reason, node.host_seconds);
    add("layout", "tiling and untiling of operands", node.layout_seconds);
  }
  std::vector<ReasonTotal> sorted;
  sorted.reserve(totals.size());
  for (auto& entry : totals) sorted.push_back(std::move(entry.second));
  std::ranges::stable_sort(sorted, std::greater(), &ReasonTotal::seconds);
  return sorted;
}

std::string shape_label(const NodeReport& node) {
  // Without a shape, the nodes that only ride along with another take few rows.
  if (!node.shape || !node.fused_into.empty()) return "";
  std::vector<std::string> sizes;
  for (const std::int64_t size : *node.shape) sizes.push_back(text(size));
  return sizes.empty() ? "scalar" : joined(sizes, "x");
}

std::string full_reason(const NodeReport& node) {
  if (node.host_reason.empty()) return node.reason;
  return text(node.reason, node.reason.empty() ? "" : "; ", "partly on the host: ", node.host_reason);
}

/// Equal for the same node of each repeat of a layer. Times are left out: the cache makes them differ.
std::string likeness(const NodeReport& node) {
  return joined({node.op, node.unit, node.precision, shape_label(node), text(node.macs.total()),
                 node.fused_into.empty() ? cause_of(node.reason) : "fused", cause_of(node.host_reason)},
                "\n");
}

struct NodeRow {
  const NodeReport* first = nullptr;
  std::size_t count = 0;
  double seconds = 0, host_seconds = 0;
};

std::vector<NodeRow> rows_of(const Report& report, bool all) {
  // A pair is more often a coincidence than a repeat, and costs only one line.
  constexpr std::size_t kLeastRepeats = 3;
  std::map<std::string, std::size_t> counts, shared_rows;
  for (const NodeReport& node : report.nodes) ++counts[likeness(node)];
  std::vector<NodeRow> rows;
  for (const NodeReport& node : report.nodes) {
    if (!all && node.unit == "folded") continue;
    const std::string key = likeness(node);
    const std::size_t place = all || counts[key] < kLeastRepeats
                                  ? rows.size()
                                  : shared_rows.emplace(key, rows.size()).first->second;
    NodeRow& row = place < rows.size() ? rows[place] : rows.emplace_back(NodeRow{&node});
    ++row.count;
    row.seconds += node.seconds;
    row.host_seconds += node.host_seconds;
  }
  return rows;
}

std::string time_cell(double seconds) { return seconds > 0 ? traces::format_time(seconds) : "-"; }

}  // namespace

std::string unit_label(const NodeReport& node) {
  return node.host_reason.empty() || node.host_seconds == 0 ? node.unit : "nnpa+host";
}

std::string view_time_by_reason(const Report& report) {
  constexpr std::size_t kMostRows = 12;
  std::vector<ReasonTotal> totals = sum_by_reason(report);
  if (totals.empty()) return "";
  if (totals.size() > kMostRows) {
    ReasonTotal rest{.cause = text(totals.size() - kMostRows + 1, " other reasons")};
    for (const ReasonTotal& total : std::span(totals).subspan(kMostRows - 1)) {
      rest.seconds += total.seconds;
      rest.nodes += total.nodes;
    }
    totals.resize(kMostRows);
    totals.back() = rest;
  }
  Table table(">><><<");
  table.add({"time", "share", "where", "nodes", "operators", "reason"});
  for (const ReasonTotal& total : totals) {
    table.add({traces::format_time(total.seconds), format_share(total.seconds, report.simulated.total_s),
               total.place, text(total.nodes), total.costliest_ops(), total.cause});
  }
  return "\nTime by reason\n" + table.render();
}

std::string view_nodes(const Report& report, bool all) {
  const std::vector<NodeRow> rows = rows_of(report, all);
  Table table("<<<<<>>><");
  table.add({"node", "op", "unit", "precision", "output", "count", "time", "on host", "reason"});
  for (const NodeRow& row : rows) {
    const NodeReport& node = *row.first;
    table.add({node.name, node.op, unit_label(node), node.precision, shape_label(node), text(row.count),
               time_cell(row.seconds), time_cell(row.host_seconds), full_reason(node)});
  }
  const bool is_whole = rows.size() == report.nodes.size();
  return text("\nNodes",
              is_whole ? "" : " (repeats are summed, and folded nodes left out; --all-nodes lists each)",
              "\n", table.render());
}

}  // namespace nnpa::cli
