// An analysis for a terminal.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "nnpa/traces/analysis/reports.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::traces {
namespace {

std::string time_text(double picoseconds) { return format_time(seconds(picoseconds)); }
std::string percent(double part, double whole) { return fmt::format("{:.1f}%", 100 * share(part, whole)); }

/// With an SI prefix, such as "4.09 G".
std::string scaled(double count) {
  constexpr std::array<std::string_view, 6> kPrefixes{"", "k", "M", "G", "T", "P"};
  std::size_t prefix = 0;
  for (; count >= 999.5 && prefix + 1 < kPrefixes.size(); ++prefix) count /= 1000;
  return fmt::format("{:.3g} {}", count, kPrefixes[prefix]);
}

std::string bytes_text(double bytes) { return bytes == 0 ? "0" : scaled(bytes) + 'B'; }

/// Breaks `text` into lines that each start at column `indent`, where the first one already stands.
std::string wrapped(std::string_view text, std::size_t indent) {
  const std::size_t width = 100 - indent;
  std::string lines;
  for (std::size_t cut = 0;
       text.size() > width && (cut = text.rfind(' ', width)) != std::string_view::npos;) {
    lines.append(text.substr(0, cut)).append(1, '\n').append(indent, ' ');
    text.remove_prefix(cut + 1);
  }
  return lines.append(text).append(1, '\n');
}

std::string title(const AnalysisData& analysis) {
  const Header& header = analysis.header;
  std::string text = header.subject.empty() ? "trace" : header.subject;
  if (const std::string device = analysis.setting("name"); !device.empty()) text += " on " + device;
  text += ", with " + analysis.software() + ": " + time_text(analysis.span());
  if (analysis.start != 0) text += ", from " + format_time(to_seconds(analysis.start));
  if (header.cores > 1) {
    text += fmt::format(" on {} cores, {} of core time", header.cores, time_text(analysis.total.total));
  }
  return printable(text);
}

std::string parts_table(const TraceCost& total) {
  std::string text = "\nWhere the time went\n";
  for (const CostFigure& part : time_parts()) {
    const double time = part.of(total);
    if (time == 0) continue;
    const double fraction = std::clamp(share(time, seconds(total.total)), 0.0, 1.0);
    text += fmt::format("  {:<25}{:>9} {:>6}  {}\n", part.label, format_time(time), percent(fraction, 1),
                        std::string(std::lround(fraction * 40), '#'));
  }
  return text;
}

std::string work_summary(const AnalysisData& analysis) {
  const TraceCost& total = analysis.total;
  if (total.instructions == 0) return "";
  const double span = seconds(analysis.span());
  std::string text = fmt::format("\nWork on the device, in {:.0f} instruction{}\n", total.instructions,
                                 total.instructions == 1 ? "" : "s");
  const auto add_macs = [&](std::string_view type, double macs, double peak) {
    if (macs == 0) return;
    text += fmt::format("  {:<9}{}MAC, {} of the array's peak\n", type, scaled(macs),
                        percent(macs, peak * span * analysis.header.accelerators));
  };
  add_macs("fp16", total.fp16_macs, analysis.header.peak_fp16_macs);
  add_macs("s8", total.s8_macs, analysis.header.peak_s8_macs);
  if (total.padding_macs() > 0) {
    text += fmt::format("  padding  {}MAC, {} of those issued, costing {}\n", scaled(total.padding_macs()),
                        percent(total.padding_macs(), total.issued_macs), time_text(total.padding));
  }
  return text + fmt::format("  read     {}B, {}B/s on average\n  written  {}B, {}B/s on average\n",
                            scaled(total.bytes_read), scaled(share(total.bytes_read, span)),
                            scaled(total.bytes_written), scaled(share(total.bytes_written, span)));
}

std::string dram_summary(const AnalysisData& analysis) {
  const TraceCost& total = analysis.total;
  if (analysis.header.peak_dram_bytes == 0 || analysis.detail == Detail::nodes) return "";
  if (total.dram_bytes() == 0) return "\nNo DRAM traffic\n";
  std::string text = "\nDRAM traffic\n";
  const auto add = [&](std::string_view side, double bytes, double time) {
    if (bytes == 0) return;
    text += fmt::format("  {:<9}{}B, {}B/s on average", side, scaled(bytes),
                        scaled(share(bytes, seconds(analysis.span()))));
    if (time > 0)
      text += fmt::format("; sets the pace for {} ({})", time_text(time), percent(time, total.total));
    text += '\n';
  };
  add("device", total.device_dram_bytes, total.dram_time_on_device());
  add("host", total.host_dram_bytes, total.dram_time_on_host());
  return text;
}

std::string units_table(const AnalysisData& analysis) {
  if (analysis.units.empty()) return "";
  std::vector<std::size_t> causes;
  for (std::size_t stall = 1; stall < kStallNames.size(); ++stall) {
    const auto occurs = [stall](const UnitUse& use) { return use.stalled[stall] > 0; };
    if (std::ranges::any_of(analysis.units, occurs)) causes.push_back(stall);
  }
  const double span = analysis.span();
  const auto name = [&](std::size_t unit) { return printable(analysis.unit_name(unit)); };
  std::size_t width = 0;
  for (std::size_t unit = 0; unit < analysis.units.size(); ++unit)
    width = std::max(width, name(unit).size() + 2);
  std::string text = fmt::format("\n{:<{}}{:>8}{:>8}", "Units", width + 2, "busy", "idle");
  for (const std::size_t stall : causes)
    text += fmt::format("{:>17}", "stall: " + std::string(kStallNames[stall]));
  for (std::size_t unit = 0; unit < analysis.units.size(); ++unit) {
    const UnitUse& use = analysis.units[unit];
    text += fmt::format("\n  {:<{}}{:>8}{:>8}", name(unit), width, percent(use.busy, span),
                        percent(span - use.busy - use.all_stalled(), span));
    for (const std::size_t stall : causes) text += fmt::format("{:>17}", percent(use.stalled[stall], span));
  }
  return text + '\n';
}

std::string row_name(const std::string& name, const std::string& op) {
  return printable(name.starts_with(op) ? name : name + " (" + op + ')');
}

std::string heading(std::string_view kind, std::size_t top, std::size_t count) {
  return top < count ? fmt::format("\n{}, {} of {}\n", kind, top, count) : fmt::format("\n{}\n", kind);
}

std::string cost_table(std::string_view kind, const std::vector<CostRow>& rows, const TraceCost& total,
                       std::size_t top) {
  if (rows.empty() || top == 0) return "";
  std::vector<std::pair<double, const CostRow*>> order;
  order.reserve(rows.size());
  for (const CostRow& row : rows) order.emplace_back(-row.cost.total, &row);
  std::ranges::sort(order);
  order.resize(std::min(top, rows.size()));
  // Most models fit in the cache, and their tables have no column for DRAM.
  const bool has_dram = total.dram_bytes() > 0;
  const auto dram_column = [&](const std::string& cell) {
    return has_dram ? fmt::format(" {:>8}", cell) : "";
  };
  const std::size_t bound_width = has_dram ? 14 : 9;
  std::string text =
      heading(kind, top, rows.size()) + fmt::format("       time  share    layout{}  runs  {:<{}} name\n",
                                                    dram_column("DRAM"), "bound", bound_width);
  for (const auto& [key, row] : order) {
    const TraceCost& cost = row->cost;
    text += fmt::format("  {:>9} {:>6} {:>9}{} {:>5.0f}  {:<{}} {}\n", time_text(cost.total),
                        percent(cost.total, total.total), time_text(cost.layout()),
                        dram_column(bytes_text(cost.dram_bytes())), cost.runs,
                        std::string(cost.bound()) + (cost.is_dram_bound() ? " (DRAM)" : ""), bound_width,
                        row_name(row->name, row->op));
  }
  return text;
}

std::string host_work_table(const AnalysisData& analysis, std::size_t top) {
  const std::vector<CostRow>& rows = analysis.host_work;
  if (rows.empty() || top == 0) return "";
  std::string text =
      heading("Host work", top, rows.size()) + "       time  share     bytes  runs  activity  name\n";
  for (const CostRow& row : std::span(rows).first(std::min(top, rows.size()))) {
    const TraceCost& cost = row.cost;
    text += fmt::format("  {:>9} {:>6} {:>9} {:>5.0f}  {:<9} {}{}\n", time_text(cost.total),
                        percent(cost.total, analysis.total.total), bytes_text(cost.host_bytes), cost.runs,
                        row.op, printable(row.name), cost.is_dram_bound() ? ", bound by DRAM" : "");
  }
  return text;
}

std::string findings_list(const AnalysisData& analysis) {
  std::string text;
  for (const Finding& finding : find_bottlenecks(analysis)) {
    text += fmt::format("  {:>9} {:>6}  ", format_time(finding.seconds),
                        percent(finding.seconds, seconds(analysis.total.total))) +
            wrapped(printable(finding.text + ' ' + finding.advice), 20);
  }
  if (analysis.detail == Detail::nodes)
    text += "  The trace has nodes only; causes need instructions or micro-ops.\n";
  if (analysis.detail == Detail::instructions && analysis.total.instructions > 0) {
    text += "  The trace has no micro-ops, so compute and memory are told apart by the roofline alone.\n";
  }
  return text.empty() ? text : "\nFindings, with the time at stake\n" + text;
}

std::string change_table(std::string_view kind, std::vector<TimeChange> rows, std::size_t top) {
  std::erase_if(rows, [](const TimeChange& row) { return row.change() == 0; });
  if (rows.empty() || top == 0) return "";
  std::string text = heading(kind, top, rows.size()) + "     before      after     change\n";
  rows.resize(std::min(top, rows.size()));
  for (const TimeChange& row : rows) {
    std::string name = row_name(row.name, row.op);
    if (row.dram_bytes_before != row.dram_bytes_after)
      name +=
          fmt::format("; DRAM {} -> {}", bytes_text(row.dram_bytes_before), bytes_text(row.dram_bytes_after));
    text +=
        fmt::format("  {:>9}  {:>9}  {:>9} {:>8}  {}\n", format_time(row.before), format_time(row.after),
                    (row.change() > 0 ? "+" : "") + format_time(row.change()),
                    row.before > 0 ? fmt::format("{:+.1f}%", 100 * row.change() / row.before) : "new", name);
  }
  return text;
}

std::string comparison_text(const AnalysisData& before, const AnalysisData& after, std::size_t top) {
  TraceComparison comparison = compare_analyses(before, after);
  std::string text = "\nAgainst " + title(before) + '\n';
  for (const SettingChange& setting : comparison.settings) {
    text += printable(fmt::format("  {}: {} -> {}", setting.key, setting.before, setting.after)) + '\n';
  }
  const std::string tables = change_table("Change by cause", comparison.parts, comparison.parts.size()) +
                             change_table("Change by operator", std::move(comparison.operators), top) +
                             change_table("Change by node", std::move(comparison.nodes), top) +
                             change_table("Change by host work", std::move(comparison.host_work), top);
  return text + (tables.empty() ? "  No time changed.\n" : tables);
}

}  // namespace

std::string analysis_text(const AnalysisData& analysis, const AnalysisData* against, std::size_t top) {
  return title(analysis) + '\n' + parts_table(analysis.total) + work_summary(analysis) +
         dram_summary(analysis) + units_table(analysis) +
         cost_table("Operators", analysis.operators, analysis.total, top) +
         cost_table("Nodes", analysis.nodes, analysis.total, top) + host_work_table(analysis, top) +
         findings_list(analysis) + (against != nullptr ? comparison_text(*against, analysis, top) : "");
}

}  // namespace nnpa::traces
