// One rule for each cause of time.
#include "nnpa/traces/analysis/findings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "nnpa/traces/text.hpp"

namespace nnpa::traces {
namespace {

constexpr std::size_t kMaxFindings = 5;
constexpr double kLeastShare = 0.01;

struct Rule {
  std::string_view cause;
  double (*stake)(const Cost&);
  std::string (*observe)(const Cost& total);
  std::string_view advice;
};

const std::array<Rule, 9> kRules{{
    {"host", [](const Cost& c) { return c.host; },
     [](const Cost&) -> std::string { return "Operators run on the host while the accelerator idles"; },
     "`nnpa-sim plan` gives each node's reason for staying there."},
    {"layout", [](const Cost& c) { return c.layout(); },
     [](const Cost&) -> std::string { return "Tensors are converted to and from the tiled layout"; },
     "Each crossing between host and device pays this; longer runs of device nodes pay it less often."},
    {"overhead", [](const Cost& c) { return c.overhead + c.limited(Unit::command); },
     [](const Cost& c) {
       return fmt::format("Calling and starting {:.0f} instruction{} costs {} each", c.instructions,
                          c.instructions == 1 ? "" : "s",
                          format_time(seconds(share(c.overhead + c.limited(Unit::command), c.instructions))));
     },
     "A larger batch spreads this cost over more work."},
    {"waiting", [](const Cost& c) { return c.waiting; },
     [](const Cost&) -> std::string { return "Cores wait for their turn on the accelerator"; },
     "More accelerators, or fewer cores for each, shorten the queue."},
    {"read_bandwidth", [](const Cost& c) { return c.limited(Unit::mover); },
     [](const Cost&) -> std::string { return "Reading operands takes longer than computing with them"; },
     "More read bandwidth (memory.read_gbps, or memory.dram_gbps for weights that overflow the cache), a "
     "larger "
     "scratchpad or a larger batch would help."},
    {"write_bandwidth", [](const Cost& c) { return c.limited(Unit::write_back); },
     [](const Cost&) -> std::string { return "Writing results takes longer than computing them"; },
     "More write bandwidth (memory.write_gbps) would help."},
    {"activation", [](const Cost& c) { return c.limited(Unit::activation); },
     [](const Cost&) -> std::string { return "The activation array sets the pace"; },
     "More lanes (activation.lanes) would help, or fewer cycles for the function "
     "(function.NAME.issue_cycles and row_cycles)."},
    {"padding", [](const Cost& c) { return c.padding; },
     [](const Cost& c) {
       return fmt::format("{:.0f}% of the arrays' multiply-adds are spent on padding",
                          100 * share(c.padding_macs(), c.issued_macs));
     },
     "Sizes that are multiples of the array's rows and columns waste none."},
    {"matrix",
     [](const Cost& c) { return c.limited(Unit::fp16_array) + c.limited(Unit::s8_array) - c.padding; },
     [](const Cost& c) -> std::string {
       return c.limited(Unit::s8_array) > c.limited(Unit::fp16_array) ? "The s8 array sets the pace"
                                                                      : "The fp16 array sets the pace";
     },
     "This is the useful work: a larger array or a faster clock would shorten it."},
}};

/// Names the operators that hold most of a stake.
std::string blame(const Analysis& analysis, const Rule& rule) {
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

std::vector<Finding> find_bottlenecks(const Analysis& analysis) {
  std::vector<Finding> findings;
  for (const Rule& rule : kRules) {
    const double stake = rule.stake(analysis.total);
    if (share(stake, analysis.total.total) < kLeastShare) continue;
    findings.push_back({std::string(rule.cause), seconds(stake),
                        rule.observe(analysis.total) + blame(analysis, rule) + '.',
                        std::string(rule.advice)});
  }
  std::ranges::sort(findings, {}, [](const Finding& finding) {
    return std::pair(-finding.seconds, std::string_view(finding.cause));
  });
  if (findings.size() > kMaxFindings) findings.resize(kMaxFindings);
  return findings;
}

}  // namespace nnpa::traces
