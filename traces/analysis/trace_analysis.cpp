// Gives the analyzer's sums their public form.
#include "nnpa/traces/analysis/trace_analysis.hpp"

#include <stdexcept>
#include <utility>

#include "nnpa/traces/analysis/reports.hpp"
#include "nnpa/traces/formats/filter.hpp"

namespace nnpa::traces {
namespace {

CostFigures figures_of(const CostRow& row) {
  CostFigures result{row.name, row.op, std::string(row.cost.bound())};
  for (const CostFigure& figure : figures()) result.*figure.field = figure.of(row.cost);
  result.dram_bound = row.cost.is_dram_bound();
  result.reason = row.reason;
  result.shapes = row.shapes;
  return result;
}

std::vector<CostFigures> figures_of(const std::vector<CostRow>& rows) {
  std::vector<CostFigures> result;
  result.reserve(rows.size());
  for (const CostRow& row : rows) result.push_back(figures_of(row));
  return result;
}

}  // namespace

TraceAnalysis::TraceAnalysis() : TraceAnalysis(AnalysisData()) {}
TraceAnalysis::TraceAnalysis(AnalysisData&& data)
    : data_(std::make_shared<const AnalysisData>(std::move(data))) {}

const AnalysisData* TraceAnalysis::data_of(const TraceAnalysis* analysis) {
  return analysis == nullptr ? nullptr : analysis->data_.get();
}

const Header& TraceAnalysis::header() const { return data_->header; }
Detail TraceAnalysis::detail() const { return data_->detail; }
double TraceAnalysis::start_s() const { return to_seconds(data_->start); }
double TraceAnalysis::span_s() const { return seconds(data_->span()); }
CostFigures TraceAnalysis::total() const { return figures_of(CostRow{"total", "", data_->total}); }
std::vector<CostFigures> TraceAnalysis::nodes() const { return figures_of(data_->nodes); }
std::vector<CostFigures> TraceAnalysis::operators() const { return figures_of(data_->operators); }
std::vector<CostFigures> TraceAnalysis::host_work() const { return figures_of(data_->host_work); }
double TraceAnalysis::peak_scratchpad_bytes() const { return data_->peak_scratchpad_bytes; }
std::vector<Finding> TraceAnalysis::findings() const { return find_bottlenecks(*data_); }

std::vector<UnitFigures> TraceAnalysis::units() const {
  const UnitList& list = data_->unit_list;
  std::vector<UnitFigures> result;
  for (std::size_t i = 0; i < data_->units.size(); ++i) {
    const UnitUse& use = data_->units[i];
    const auto stalled = [&](Stall cause) { return seconds(use.stalled[index_of(cause)]); };
    result.push_back({list.name(i % list.size()), static_cast<int>(i / list.size()), seconds(use.busy),
                      stalled(Stall::operands), stalled(Stall::buffer), stalled(Stall::memory),
                      seconds(data_->span() - use.busy - use.all_stalled()), use.micro_ops, use.bytes});
  }
  return result;
}

double TraceAnalysis::utilisation(Unit unit) const {
  const UnitList& list = data_->unit_list;
  double busy = 0;
  for (std::size_t i = 0; i < data_->units.size(); ++i) {
    if (list.unit(i % list.size()) == unit) busy += data_->units[i].busy;
  }
  return share(busy, data_->span() * data_->header.accelerators);
}

TraceComparison TraceAnalysis::changes_since(const TraceAnalysis& before) const {
  return compare_analyses(*before.data_, *data_);
}

std::string TraceAnalysis::to_text(const TraceAnalysis* against, std::size_t top) const {
  return analysis_text(*data_, data_of(against), top);
}

void TraceAnalysis::write_json(OutputFile& file, const TraceAnalysis* against) const {
  write_analysis_json(file, *data_, data_of(against));
}

void TraceAnalysis::write_csv(OutputFile& file, const TraceAnalysis* against) const {
  write_analysis_csv(file, *data_, data_of(against));
}

void TraceAnalysis::write_html(OutputFile& file, const TraceAnalysis* against) const {
  if (data_->timeline.lanes.empty()) {
    throw std::invalid_argument("the page needs an analysis that was made with AnalysisOptions::timeline");
  }
  write_analysis_html(file, *data_, data_of(against));
}

TraceAnalysis analyze_trace(const std::string& path, const AnalysisOptions& options) {
  return TraceAnalysis(analyze_file(path, options.timeline, options.progress));
}

std::unique_ptr<Sink> analyze_run(TraceAnalysis& result, const AnalysisOptions& options,
                                  const TraceOptions& kept) {
  check_window(kept);
  // The analyzer owns its callback, and so keeps the data alive.
  const auto data = std::make_shared<AnalysisData>();
  const auto publish = [data, &result] { result = TraceAnalysis(std::exchange(*data, {})); };
  return filter_events(make_analyzer(*data, options.timeline, publish), kept);
}

}  // namespace nnpa::traces
