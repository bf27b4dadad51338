// One rule for each cause of time.

#include <fmt/core.h>

#include <algorithm>

#include "nnpa/traces/analysis/reports.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::traces {
namespace {

constexpr std::size_t kMaxFindings = 5;
constexpr double kLeastShare = 0.01;

struct FindingRule {
  std::string_view cause;
  double (*stake)(const TraceCost&);
  std::string (*observe)(const TraceCost& total);
  std::string_view advice;
};

const std::array<FindingRule, 12> kRules{{
    {"host", [](const TraceCost& c) { return c.host - c.dram_host; },
     [](const TraceCost&) -> std::string { return "Operators run on the host while the accelerator idles"; },
     "`nnpa-sim plan`, with the same `--stack`, gives each node's reason for staying there."},
    {"layout",
     [](const TraceCost& c) { return c.layout() - c.dram_layout_on_host - c.dram_layout_on_device; },
     [](const TraceCost&) -> std::string { return "Tensors are converted to and from the tiled layout"; },
     "Each crossing between host and device pays this; longer runs of device nodes pay it less often."},
    {"overhead", [](const TraceCost& c) { return c.overhead + c.limited(Unit::command); },
     [](const TraceCost& c) {
       return fmt::format("Calling and starting {:.0f} instruction{} costs {} each", c.instructions,
                          c.instructions == 1 ? "" : "s",
                          format_time(seconds(share(c.overhead + c.limited(Unit::command), c.instructions))));
     },
     "A larger batch spreads this cost over more work."},
    {"waiting", [](const TraceCost& c) { return c.waiting; },
     [](const TraceCost&) -> std::string { return "Cores wait for their turn on the accelerator"; },
     "More accelerators, or fewer cores for each, shorten the queue."},
    {"read_bandwidth", [](const TraceCost& c) { return c.limited(Unit::mover) - c.dram_reading; },
     [](const TraceCost&) -> std::string { return "Reading operands takes longer than computing with them"; },
     "More read bandwidth (memory.read_gbps), a larger scratchpad or a larger batch would help."},
    {"dram", [](const TraceCost& c) { return c.dram_time_on_device(); },
     [](const TraceCost&) -> std::string {
       return "The accelerator waits for DRAM, since its data is not in the cache";
     },
     "Smaller weights or a larger batch would help, as would more cache (memory.cache_bytes) or DRAM "
     "bandwidth (memory.dram_gbps)."},
    {"host_dram", [](const TraceCost& c) { return c.dram_time_on_host(); },
     [](const TraceCost&) -> std::string {
       return "Work on the host waits for DRAM, since its data is not in the cache";
     },
     "Smaller tensors would help, as would more cache (memory.cache_bytes) or DRAM bandwidth for a core "
     "(host.dram_gbps)."},
    {"write_bandwidth", [](const TraceCost& c) { return c.limited(Unit::write_back) - c.dram_writing; },
     [](const TraceCost&) -> std::string { return "Writing results takes longer than computing them"; },
     "More write bandwidth (memory.write_gbps) would help."},
    {"activation", [](const TraceCost& c) { return c.limited(Unit::activation); },
     [](const TraceCost&) -> std::string { return "The activation array sets the pace"; },
     "More lanes (activation.lanes) would help, or fewer cycles for the function "
     "(function.NAME.issue_cycles and row_cycles)."},
    {"unknown_unit",
     [](const TraceCost& c) { return c.limited_by_unknown_transfer + c.limited_by_unknown_compute; },
     [](const TraceCost&) -> std::string { return "A unit that this version does not know sets the pace"; },
     "The table of units names it; the version that wrote the trace can say more."},
    {"padding", [](const TraceCost& c) { return c.padding; },
     [](const TraceCost& c) {
       return fmt::format("{:.0f}% of the arrays' multiply-adds are spent on padding",
                          100 * share(c.padding_macs(), c.issued_macs));
     },
     "Sizes that are multiples of the array's rows and columns waste none."},
    {"matrix",
     [](const TraceCost& c) { return c.limited(Unit::fp16_array) + c.limited(Unit::s8_array) - c.padding; },
     [](const TraceCost& c) -> std::string {
       return c.limited(Unit::s8_array) > c.limited(Unit::fp16_array) ? "The s8 array sets the pace"
                                                                      : "The fp16 array sets the pace";
     },
     "This is the useful work: a larger array or a faster clock would shorten it."},
}};

/// Names the operators that hold most of a stake.
std::string name_operators(const AnalysisData& analysis, const FindingRule& rule) {
  std::vector<std::pair<double, std::string_view>> shares;
  shares.reserve(analysis.operators.size());
  for (const CostRow& row : analysis.operators) {
    shares.emplace_back(share(rule.stake(row.cost), rule.stake(analysis.total)), row.op);
  }
  std::ranges::sort(shares, std::greater{});
  if (shares.front().first >= 0.995) return fmt::format(", all in {}", shares.front().second);
  std::string text = ", in ";
  for (std::size_t i = 0; i < std::min<std::size_t>(shares.size(), 3) && (i == 0 || shares[i].first >= 0.05);
       ++i) {
    text += fmt::format("{}{} ({:.0f}%)", i == 0 ? "" : ", ", shares[i].second, 100 * shares[i].first);
  }
  return text;
}

}  // namespace

std::vector<Finding> find_bottlenecks(const AnalysisData& analysis) {
  std::vector<Finding> findings;
  for (const FindingRule& rule : kRules) {
    const double stake = rule.stake(analysis.total);
    if (share(stake, analysis.total.total) < kLeastShare) continue;
    findings.push_back({std::string(rule.cause), seconds(stake),
                        rule.observe(analysis.total) + name_operators(analysis, rule) + '.',
                        std::string(rule.advice)});
  }
  std::ranges::sort(findings, {}, [](const Finding& finding) {
    return std::pair(-finding.seconds, std::string_view(finding.cause));
  });
  if (findings.size() > kMaxFindings) findings.resize(kMaxFindings);
  return findings;
}

}  // namespace nnpa::traces
