// Charges each event's time to its node and its cause.
#include "nnpa/traces/analysis/analyzer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "nnpa/traces/analysis/roofs.hpp"
#include "nnpa/traces/analysis/row_table.hpp"
#include "nnpa/traces/analysis/timeline_recorder.hpp"
#include "nnpa/traces/formats/reader.hpp"

namespace nnpa::traces {
namespace {

constexpr std::size_t kMaxDescriptionBytes = std::size_t{16} << 20;

/// By a unit's value in the trace's UnitList.
using UnitTimes = std::array<double, kUnits + kMaxTraceUnits>;
using UnitFlags = std::array<bool, kUnits + kMaxTraceUnits>;

/// Stands in for the units' busy times in a trace without micro-ops.
UnitTimes roofline_times(const Header& header, const MemoryRoofs& roofs, const InstructionTotals& totals) {
  const bool s8 = totals.s8_macs > totals.fp16_macs;
  UnitTimes times{};
  times[index_of(s8 ? Unit::s8_array : Unit::fp16_array)] =
      1e12 * share(static_cast<double>(totals.issued_macs), s8 ? header.peak_s8_macs : header.peak_fp16_macs);
  times[index_of(Unit::mover)] = roofs.reading_time(totals);
  return times;
}

/// Gives an instruction's working time to its busiest unit.
void charge_working_time(TraceCost& cost, double working, UnitTimes busy, const UnitFlags& moves_bytes,
                         const InstructionTotals& totals, bool under_dram_roof) {
  // The command unit's start-up is already in the overhead.
  double& command = busy[index_of(Unit::command)];
  command = std::max(0.0, command - static_cast<double>(totals.overhead));
  const auto busiest = std::max_element(busy.begin(), busy.end());
  const auto unit = static_cast<Unit>(busiest - busy.begin());
  if (index_of(unit) >= kUnits) {
    (moves_bytes[index_of(unit)] ? cost.limited_by_unknown_transfer : cost.limited_by_unknown_compute) +=
        working;
    return;
  }
  cost.limited_by[index_of(unit)] += working;
  if (under_dram_roof && unit == Unit::mover) cost.dram_reading += working;
  if (under_dram_roof && unit == Unit::write_back) cost.dram_writing += working;
  if (unit != Unit::fp16_array && unit != Unit::s8_array) return;
  // Without padding the array would finish sooner, but not before the next busiest unit.
  const double array = std::exchange(*busiest, 0);
  const double useful = static_cast<double>(totals.fp16_macs) + static_cast<double>(totals.s8_macs);
  if (static_cast<double>(totals.issued_macs) <= useful) return;
  const double unpadded = array * useful / static_cast<double>(totals.issued_macs);
  const double saved = array - std::max(unpadded, std::ranges::max(busy));
  // Busy times are summed over accelerators that may have worked side by side.
  cost.padding += std::round(saved * std::min(1.0, share(working, array)));
}

void sort_costliest_first(std::vector<CostRow>& rows) {
  std::ranges::sort(rows, {}, [](const CostRow& row) {
    return std::tuple(-row.cost.total, std::string_view(row.name), std::string_view(row.op));
  });
}

class Analyzer final : public Sink {
 public:
  Analyzer(AnalysisData& result, bool with_timeline, std::function<void()> on_finish)
      : result_(result), on_finish_(std::move(on_finish)), with_timeline_(with_timeline) {}

  void begin(const Header& header) override {
    result_ = {.header = header, .unit_list = result_.unit_list};
    result_.units.resize(header.accelerators * result_.unit_list.size());
    roofs_ = MemoryRoofs(result_);
    cores_.resize(header.cores);
    units_.resize(result_.units.size());
    fills_.resize(header.accelerators);
    if (with_timeline_) recorder_ = TimelineRecorder(result_);
  }

  void begin_node(Picoseconds time, const NodeEvent& event) override {
    end_node(time, event.core);
    Core& core = cores_[event.core];
    core.node = node_rows_.find(result_.nodes, event.name, event.op);
    if (cost_of(core).runs == 0 && !node_rows_.is_shared(core.node))
      describe(result_.nodes[core.node], event);
    core.node_start = time;
    cost_of(core).runs += 1;
  }

  void end_node(Picoseconds time, int index) override {
    Core& core = core_at(time, index, Detail::nodes);
    if (core.node == kOutside) return;
    cost_of(core).total += static_cast<double>(time - core.node_start);
    recorder_.node(index, core.node_start, time, std::exchange(core.node, kOutside));
  }

  void host(Picoseconds time, const HostEvent& event) override {
    Core& core = core_at(time, event.core, Detail::instructions);
    core.work = {time, recorder_.label(event.what), event.activity == HostActivity::layout};
    core.host_duration = event.duration;
    core.host_row = host_rows_.find(result_.host_work, event.what, kActivityNames[index_of(event.activity)]);
    core.host_waits_for_dram = roofs_.dram_limits(event);
    TraceCost& kind = result_.host_work[core.host_row].cost;
    kind.runs += 1;
    for (TraceCost* cost : {&cost_of(core), &kind}) {
      cost->host_macs += static_cast<double>(event.macs);
      cost->host_bytes += static_cast<double>(event.bytes);
      cost->host_dram_bytes += static_cast<double>(event.dram_bytes);
    }
  }

  void begin_instruction(Picoseconds time, const InstructionEvent& event) override {
    core_at(time, event.core, Detail::instructions).work = {time, recorder_.label(event.function),
                                                            event.is_layout};
  }

  void end_instruction(Picoseconds time, const InstructionTotals& totals) override {
    const Core& core = core_at(time, totals.core, Detail::instructions);
    TraceCost& cost = cost_of(core);
    cost.instructions += 1;
    cost.fp16_macs += static_cast<double>(totals.fp16_macs);
    cost.s8_macs += static_cast<double>(totals.s8_macs);
    cost.issued_macs += static_cast<double>(totals.issued_macs);
    cost.bytes_read += static_cast<double>(totals.bytes_read);
    cost.bytes_written += static_cast<double>(totals.bytes_written);
    cost.device_dram_bytes += static_cast<double>(totals.dram_bytes);
    recorder_.core_work(totals.core, core.work.is_layout ? CoreLane::layout : CoreLane::device,
                        core.work.start, time, core.work.label);

    const UnitTimes busy = take_busy_times(time);
    const Picoseconds duration = time - core.work.start;
    (core.work.is_layout ? cost.layout_on_device : cost.device) += static_cast<double>(duration);
    const auto working = static_cast<double>(duration - totals.overhead - totals.waiting);
    const bool under_dram_roof = roofs_.dram_limits(totals);
    if (core.work.is_layout) {
      if (under_dram_roof) cost.dram_layout_on_device += working;
      return;
    }
    cost.overhead += static_cast<double>(totals.overhead);
    cost.waiting += static_cast<double>(totals.waiting);
    charge_working_time(
        cost, working,
        result_.detail == Detail::micro_ops ? busy : roofline_times(result_.header, roofs_, totals),
        moves_bytes_, totals, under_dram_roof);
  }

  void unit(Picoseconds time, const UnitEvent& event) override {
    observe(time, Detail::micro_ops);
    const std::size_t index =
        event.accelerator * result_.unit_list.size() + result_.unit_list.place_of(event.unit);
    end_unit_state(time, index);
    const bool busy = !event.micro_op.empty();
    units_[index] = {time, time, recorder_.label(busy ? event.micro_op : kStallNames[index_of(event.stall)]),
                     busy, event.stall};
    if (event.bytes != 0) moves_bytes_[index_of(event.unit)] = true;
    result_.units[index].micro_ops += busy ? 1 : 0;
    result_.units[index].bytes += static_cast<double>(event.bytes);
  }

  void scratchpad_fill(Picoseconds time, int accelerator, std::uint64_t bytes) override {
    observe(time, Detail::micro_ops);
    const Fill previous = std::exchange(fills_[accelerator], {time, static_cast<double>(bytes)});
    recorder_.fill(accelerator, previous.since, time, previous.bytes);
    result_.peak_scratchpad_bytes = std::max(result_.peak_scratchpad_bytes, static_cast<double>(bytes));
  }

  void finish(Picoseconds time) override {
    for (int core = 0; core < std::ssize(cores_); ++core) end_node(time, core);
    for (std::size_t unit = 0; unit < units_.size(); ++unit) end_unit_state(time, unit);
    for (int i = 0; i < std::ssize(fills_); ++i) recorder_.fill(i, fills_[i].since, time, fills_[i].bytes);
    result_.end = time;
    if (result_.detail != Detail::micro_ops) result_.units.clear();

    outside_.total = result_.span() * result_.header.cores;
    for (const CostRow& node : result_.nodes) outside_.total -= node.cost.total;
    if (outside_.total > 0) result_.nodes.push_back({"outside any node", "none", outside_});
    sum_operators();
    sort_costliest_first(result_.host_work);
    if (on_finish_) on_finish_();
  }

 private:
  static constexpr std::int32_t kOutside = -1;

  struct Work {
    Picoseconds start = 0;
    std::int32_t label = 0;
    bool is_layout = false;
  };

  struct Core {
    std::int32_t node = kOutside;
    Picoseconds node_start = 0;
    Work work;
    /// Of host work that is not charged yet.
    Picoseconds host_duration = 0;
    std::int32_t host_row = 0;
    bool host_waits_for_dram = false;
  };

  struct UnitState {
    Picoseconds since = 0, charged_until = 0;
    std::int32_t label = 0;
    bool busy = false;
    Stall stall{};
  };

  struct Fill {
    Picoseconds since = 0;
    double bytes = 0;
  };

  void observe(Picoseconds time, Detail detail) {
    if (!std::exchange(started_, true)) result_.start = time;
    result_.detail = std::max(result_.detail, detail);
  }

  /// Charges the core's host work only now, since the end of a window may have cut it short.
  Core& core_at(Picoseconds time, int index, Detail detail) {
    observe(time, detail);
    Core& core = cores_[index];
    const Work& work = core.work;
    const Picoseconds duration = std::min(std::exchange(core.host_duration, 0), time - work.start);
    if (duration > 0) charge_host_time(core, static_cast<double>(duration));
    recorder_.core_work(index, work.is_layout ? CoreLane::layout : CoreLane::host, work.start,
                        work.start + duration, work.label);
    return core;
  }

  TraceCost& cost_of(const Core& core) {
    return core.node == kOutside ? outside_ : result_.nodes[core.node].cost;
  }

  void charge_host_time(const Core& core, double duration) {
    TraceCost& kind = result_.host_work[core.host_row].cost;
    kind.total += duration;
    for (TraceCost* cost : {&cost_of(core), &kind}) {
      (core.work.is_layout ? cost->layout_on_host : cost->host) += duration;
      if (core.host_waits_for_dram)
        (core.work.is_layout ? cost->dram_layout_on_host : cost->dram_host) += duration;
    }
  }

  void describe(CostRow& node, const NodeEvent& event) {
    if (description_bytes_ >= kMaxDescriptionBytes) return;
    description_bytes_ += event.reason.size() + event.shapes.size();
    node.reason = event.reason;
    node.shapes = event.shapes;
  }

  void charge_busy_time(Picoseconds time, std::size_t index) {
    UnitState& unit = units_[index];
    // A transfer that waits for memory holds its unit as much as one that moves data.
    if (!unit.busy && unit.stall != Stall::memory) return;
    const UnitList& list = result_.unit_list;
    busy_[index_of(list.unit(index % list.size()))] +=
        static_cast<double>(time - std::exchange(unit.charged_until, time));
  }

  void end_unit_state(Picoseconds time, std::size_t index) {
    const UnitState& unit = units_[index];
    if (!unit.busy && unit.stall == Stall::none) return;
    charge_busy_time(time, index);
    UnitUse& use = result_.units[index];
    (unit.busy ? use.busy : use.stalled[index_of(unit.stall)]) += static_cast<double>(time - unit.since);
    recorder_.unit(index, unit.busy, unit.since, time, unit.label);
  }

  /// An accelerator serves one instruction at a time, so its work since the last one ended is this one's.
  UnitTimes take_busy_times(Picoseconds time) {
    for (std::size_t index = 0; index < units_.size(); ++index) charge_busy_time(time, index);
    return std::exchange(busy_, {});
  }

  void sum_operators() {
    std::unordered_map<std::string_view, std::size_t> rows;
    for (const CostRow& node : result_.nodes) {
      const auto [row, added] = rows.emplace(node.op, result_.operators.size());
      if (added) result_.operators.push_back({node.op, node.op});
      result_.operators[row->second].cost += node.cost;
      result_.total += node.cost;
    }
    sort_costliest_first(result_.operators);
  }

  AnalysisData& result_;
  std::function<void()> on_finish_;
  bool with_timeline_, started_ = false;
  TimelineRecorder recorder_;
  std::vector<Core> cores_;
  std::vector<UnitState> units_;
  std::vector<Fill> fills_;
  UnitTimes busy_{};
  UnitFlags moves_bytes_{};
  TraceCost outside_;
  MemoryRoofs roofs_;
  RowTable node_rows_{50'000, "(further nodes)"}, host_rows_{1000, "(further work)"};
  std::size_t description_bytes_ = 0;
};

}  // namespace

double UnitUse::all_stalled() const { return std::accumulate(stalled.begin(), stalled.end(), 0.0); }

std::string AnalysisData::setting(std::string_view key) const {
  for (const auto& [name, value] : header.settings) {
    if (name == key)
      return value.size() >= 2 && value.front() == '"' ? value.substr(1, value.size() - 2) : value;
  }
  return {};
}

std::string AnalysisData::software() const {
  if (!header.stack.empty()) return "the " + header.stack + " stack";
  // The first release recorded neither the stack nor DRAM's bandwidth.
  return header.peak_dram_bytes > 0 ? "the program's own calls" : "software that the trace does not name";
}

std::string AnalysisData::unit_name(std::size_t unit) const {
  const std::string& name = unit_list.name(unit % unit_list.size());
  return header.accelerators == 1 ? name
                                  : "accelerator " + std::to_string(unit / unit_list.size()) + ' ' + name;
}

std::unique_ptr<Sink> make_analyzer(AnalysisData& result, bool with_timeline,
                                    std::function<void()> on_finish) {
  return std::make_unique<Analyzer>(result, with_timeline, std::move(on_finish));
}

AnalysisData analyze_file(const std::string& path, bool with_timeline,
                          const std::function<void(double)>& progress) {
  AnalysisData analysis;
  read_trace(path, *make_analyzer(analysis, with_timeline), progress, &analysis.unit_list);
  return analysis;
}

}  // namespace nnpa::traces
