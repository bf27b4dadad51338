// An analysis for scripts: JSON and CSV, with the same figures under the same keys.
#include <charconv>
#include <cmath>
#include <map>

#include "nnpa/traces/analysis/reports.hpp"
#include "nnpa/traces/analysis/roofs.hpp"
#include "nnpa/traces/json_stream.hpp"

namespace nnpa::traces {
namespace {

std::vector<std::pair<std::string, double>> unit_figures(const UnitUse& use, double span) {
  std::vector<std::pair<std::string, double>> figures{{"utilisation", share(use.busy, span)},
                                                      {"busy_s", seconds(use.busy)}};
  for (std::size_t stall = 1; stall < kStallNames.size(); ++stall) {
    figures.emplace_back("stall_" + std::string(kStallNames[stall]) + "_s", seconds(use.stalled[stall]));
  }
  figures.emplace_back("idle_s", seconds(span - use.busy - use.all_stalled()));
  figures.emplace_back("micro_ops", use.micro_ops);
  figures.emplace_back("bytes", use.bytes);
  return figures;
}

void write_cost(JsonStream& json, const TraceCost& cost) {
  json.key("bound").text(cost.bound());
  json.key("dram_bound").raw(cost.is_dram_bound() ? "true" : "false");
  for (const CostFigure& figure : figures()) json.key(figure.key).number(figure.of(cost));
}

void write_setting(JsonStream& json, std::string_view toml) {
  double number = 0;
  const auto [end, error] = std::from_chars(toml.data(), toml.data() + toml.size(), number);
  if (error == std::errc{} && end == toml.data() + toml.size()) return json.number(number);
  if (toml == "true" || toml == "false") return json.raw(toml);
  json.text(toml.size() >= 2 && toml.front() == '"' ? toml.substr(1, toml.size() - 2) : toml);
}

/// "simulated" and "macs" are as in the report of a run.
void write_summary(JsonStream& json, const AnalysisData& analysis) {
  const Header& header = analysis.header;
  const TraceCost& total = analysis.total;
  json.key("subject").text(header.subject);
  json.key("stack").text(header.stack);
  json.key("tool_version").text(header.tool_version);
  json.key("detail").text(kDetailNames[index_of(analysis.detail)]);
  json.key("cores").number(header.cores);
  json.key("accelerators").number(header.accelerators);
  json.key("start_s").number(to_seconds(analysis.start));
  json.key("span_s").number(seconds(analysis.span()));
  json.key("simulated").object([&] {
    json.key("total_s").number(seconds(total.total));
    json.key("device_s").number(seconds(total.device));
    json.key("layout_s").number(seconds(total.layout()));
    json.key("host_s").number(seconds(total.host));
    json.key(time_parts().back().key).number(time_parts().back().of(total));
    json.key("dram_bytes").number(total.dram_bytes());
  });
  json.key("macs").object([&] {
    json.key("fp16").number(total.fp16_macs);
    json.key("s8").number(total.s8_macs);
    json.key("host").number(total.host_macs);
  });
  json.key("total").object([&] { write_cost(json, total); });
}

void write_comparison(JsonStream& json, const AnalysisData& before, const AnalysisData& after) {
  const TraceComparison comparison = compare_analyses(before, after);
  write_summary(json, before);
  json.key("settings").objects(comparison.settings, [&](const SettingChange& setting) {
    json.key("key").text(setting.key);
    write_setting(json.key("before"), setting.before);
    write_setting(json.key("after"), setting.after);
  });
  const auto write_change = [&](const TimeChange& row) {
    json.key("name").text(row.name);
    json.key("op").text(row.op);
    json.key("before_s").number(row.before);
    json.key("after_s").number(row.after);
    json.key("change_s").number(row.change());
    json.key("dram_bytes_before").number(row.dram_bytes_before);
    json.key("dram_bytes_after").number(row.dram_bytes_after);
  };
  json.key("operators").objects(comparison.operators, write_change);
  json.key("nodes").objects(comparison.nodes, write_change);
  json.key("host_work").objects(comparison.host_work, write_change);
}

/// One table: a row has the columns of its kind, and leaves the others empty. Columns that came after the
/// first release stand last, so that no other has moved.
class AnalysisCsv {
 public:
  AnalysisCsv(OutputFile& file, std::string_view stack, bool compared)
      : file_(file), stack_(csv_field(stack)), compared_(compared) {
    std::string line = "schema,kind,name,op,bound";
    for (const CostFigure& figure : early_figures()) line.append(",").append(figure.key);
    for (const auto& figure : unit_figures({}, 0)) line.append(",").append(figure.first);
    if (compared_) line += ",before_s,change_s";
    for (const CostFigure& figure : late_figures()) line.append(",").append(figure.key);
    line += ",dram_bound,reason,shapes,stack";
    file_.write(line + (compared_ ? ",dram_bytes_before\n" : "\n"));
  }

  /// A row that only the earlier run has is written with a cost of zero.
  void write_costs(std::string_view kind, const std::vector<CostRow>& rows,
                   const std::vector<TimeChange>& changes) {
    std::map<std::string_view, const TimeChange*> unwritten;
    for (const TimeChange& change : changes) unwritten.emplace(change.name, &change);
    for (const CostRow& row : rows) {
      const auto change = unwritten.extract(row.name);
      write_cost_row(kind, row, change ? *change.mapped() : TimeChange());
    }
    for (const auto& [name, change] : unwritten) write_cost_row(kind, {change->name, change->op}, *change);
  }

  void write_unit(const std::string& name, const UnitUse& use, double span) {
    std::string line = line_start("unit", name) + ",," + std::string(early_figures().size(), ',');
    for (const auto& figure : unit_figures(use, span)) line += ',' + json_number(figure.second);
    line.append((compared_ ? 2 : 0) + late_figures().size(), ',');
    file_.write(line + ",,,," + stack_ + (compared_ ? ",\n" : "\n"));
  }

 private:
  static constexpr std::size_t kEarlyFigures = 20;

  static std::span<const CostFigure> early_figures() { return figures().first(kEarlyFigures); }
  static std::span<const CostFigure> late_figures() { return figures().subspan(kEarlyFigures); }

  static std::string line_start(std::string_view kind, std::string_view name) {
    return std::to_string(kAnalysisSchema) + ',' + std::string(kind) + ',' + csv_field(name);
  }

  void write_cost_row(std::string_view kind, const CostRow& row, const TimeChange& change) {
    std::string line =
        line_start(kind, row.name) + ',' + csv_field(row.op) + ',' + std::string(row.cost.bound());
    for (const CostFigure& figure : early_figures()) line += ',' + json_number(figure.of(row.cost));
    line.append(unit_columns_, ',');
    if (compared_)
      line += ',' + json_number(change.before) + ',' + json_number(seconds(row.cost.total) - change.before);
    for (const CostFigure& figure : late_figures()) line += ',' + json_number(figure.of(row.cost));
    line += row.cost.is_dram_bound() ? ",1," : ",0,";
    line += csv_field(row.reason) + ',' + csv_field(row.shapes) + ',' + stack_;
    if (compared_) line += ',' + json_number(change.dram_bytes_before);
    file_.write(line + '\n');
  }

  OutputFile& file_;
  std::string stack_;
  bool compared_;
  std::size_t unit_columns_ = unit_figures({}, 0).size();
};

}  // namespace

void write_analysis_json(OutputFile& file, const AnalysisData& analysis, const AnalysisData* against) {
  JsonStream json(file);
  json.object([&] {
    json.key("schema").number(kAnalysisSchema);
    write_summary(json, analysis);
    json.key("peaks").object([&] {
      json.key("fp16_macs_per_s").number(analysis.header.peak_fp16_macs);
      json.key("s8_macs_per_s").number(analysis.header.peak_s8_macs);
      json.key("read_bytes_per_s").number(analysis.header.peak_read_bytes);
      json.key("dram_bytes_per_s").number(analysis.header.peak_dram_bytes);
      json.key("shared_dram_bytes_per_s").number(MemoryRoofs(analysis).shared_dram());
    });
    json.key("peak_scratchpad_bytes").number(analysis.peak_scratchpad_bytes);
    json.key("findings").objects(find_bottlenecks(analysis), [&](const Finding& finding) {
      json.key("cause").text(finding.cause);
      json.key("seconds").number(finding.seconds);
      json.key("text").text(finding.text);
      json.key("advice").text(finding.advice);
    });
    json.key("units").objects(analysis.units, [&](const UnitUse& use) {
      json.key("name").text(analysis.unit_name(&use - analysis.units.data()));
      for (const auto& [key, value] : unit_figures(use, analysis.span())) json.key(key).number(value);
    });
    const auto write_row = [&](const CostRow& row) {
      json.key("name").text(row.name);
      json.key("op").text(row.op);
      write_cost(json, row.cost);
    };
    json.key("operators").objects(analysis.operators, write_row);
    json.key("nodes").objects(analysis.nodes, [&](const CostRow& node) {
      write_row(node);
      json.key("reason").text(node.reason);
      json.key("shapes").text(node.shapes);
    });
    json.key("host_work").objects(analysis.host_work, write_row);
    json.key("device").object([&] {
      for (const auto& [key, value] : analysis.header.settings) write_setting(json.key(key), value);
    });
    if (against != nullptr) json.key("against").object([&] { write_comparison(json, *against, analysis); });
  });
  file.write("\n");
}

void write_analysis_csv(OutputFile& file, const AnalysisData& analysis, const AnalysisData* against) {
  TraceComparison comparison;
  if (against != nullptr) {
    comparison = compare_analyses(*against, analysis);
    comparison.parts.resize(1);
  }
  AnalysisCsv csv(file, analysis.header.stack, against != nullptr);
  csv.write_costs("total", {{"total", "", analysis.total}}, comparison.parts);
  csv.write_costs("operator", analysis.operators, comparison.operators);
  csv.write_costs("node", analysis.nodes, comparison.nodes);
  for (std::size_t unit = 0; unit < analysis.units.size(); ++unit) {
    csv.write_unit(analysis.unit_name(unit), analysis.units[unit], analysis.span());
  }
  // A trace of the first release names no stack, and keeps the rows that it had.
  if (!analysis.header.stack.empty()) csv.write_costs("host_work", analysis.host_work, comparison.host_work);
}

}  // namespace nnpa::traces
