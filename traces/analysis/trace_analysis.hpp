// Where the time of a trace or a run went: the figures and the reports of `nnpa-sim analyze`.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "nnpa/traces/events.hpp"
#include "nnpa/traces/formats/trace_file.hpp"
#include "nnpa/traces/output_file.hpp"
#include "nnpa/traces/read_error.hpp"

namespace nnpa::traces {

/// What a node, an operator or a whole trace cost. The names are those of the JSON report. Times are
/// seconds, summed over the cores.
struct CostFigures {
  /// A row holds all runs of the nodes with one name and operator, or of all nodes of an operator.
  std::string name, op;
  /// "compute", "memory", "overhead" or "host"; "none" if the trace shows no work.
  std::string bound;
  double total_s = 0, device_s = 0;
  /// These add up to total_s, and the first four to device_s.
  double compute_s = 0, memory_s = 0, overhead_s = 0, waiting_s = 0, layout_s = 0, host_s = 0, other_s = 0;
  /// The part of compute_s that the arrays would save without padding.
  double padding_s = 0;
  double runs = 0, instructions = 0;
  double fp16_macs = 0, s8_macs = 0, host_macs = 0, issued_macs = 0, padding_macs = 0;
  double bytes_read = 0, bytes_written = 0, host_bytes = 0;
  /// What DRAM read and wrote, and the part of that which host work caused.
  double dram_bytes = 0, host_dram_bytes = 0;
  /// The part of memory_s, layout_s and host_s in which DRAM set the pace.
  double dram_s = 0;
  /// Whether DRAM set the pace for most of the time that `bound` names.
  bool dram_bound = false;
  /// Why a node ran where it did, and the shapes of its operands, at its first run.
  std::string reason, shapes;
};

/// One unit of one accelerator. The times add up to the trace's span.
struct UnitFigures {
  /// As the trace spells it, which may be a unit that this version does not know.
  std::string name;
  int accelerator = 0;
  double busy_s = 0, stall_operands_s = 0, stall_buffer_s = 0, stall_memory_s = 0, idle_s = 0;
  double micro_ops = 0, bytes = 0;
};

struct Finding {
  /// A stable word for scripts, such as "padding" or "read_bandwidth".
  std::string cause;
  /// The time at stake. No time counts toward two findings.
  double seconds = 0;
  /// What was seen, and what would help.
  std::string text, advice;
};

/// Seconds. A side that lacks the row has zero.
struct TimeChange {
  std::string name, op;
  double before = 0, after = 0;
  double dram_bytes_before = 0, dram_bytes_after = 0;

  double change() const { return after - before; }
};

/// A side that lacks the setting has an empty value.
struct SettingChange {
  std::string key, before, after;
};

struct TraceComparison {
  std::vector<SettingChange> settings;
  /// The total, then each part of it.
  std::vector<TimeChange> parts;
  /// Largest change first. Nodes are matched by name alone, since quantization may change their operator.
  std::vector<TimeChange> operators, nodes;
  std::vector<TimeChange> host_work;
};

struct AnalysisOptions {
  /// Keeps the timeline that write_html needs, which takes up to a few tens of megabytes.
  bool timeline = true;
  /// Called with the share of a file that is read, if its size is known. Throwing cancels.
  std::function<void(double)> progress;
};

struct AnalysisData;

/// Immutable and cheap to copy.
class TraceAnalysis {
 public:
  /// The analysis of a trace without events.
  TraceAnalysis();

  const Header& header() const;
  /// The finest that the trace shows.
  Detail detail() const;
  /// When the trace starts, and the time that passes in it.
  double start_s() const;
  double span_s() const;

  CostFigures total() const;
  /// In order of first appearance. They add up to the total, as do the operators.
  std::vector<CostFigures> nodes() const;
  /// Costliest first.
  std::vector<CostFigures> operators() const;
  /// What the cores did themselves, by the name of the work, costliest first. `op` is "compute" or "layout".
  std::vector<CostFigures> host_work() const;
  /// Empty unless the trace has micro-ops.
  std::vector<UnitFigures> units() const;
  /// The share of the span in which `unit` is busy, as a mean over the accelerators.
  double utilisation(Unit unit) const;
  double peak_scratchpad_bytes() const;
  /// The few largest causes of time, largest first.
  std::vector<Finding> findings() const;
  TraceComparison changes_since(const TraceAnalysis& before) const;

  // In each report, `against` is null or an earlier run to compare with.

  /// For a terminal. Each table has at most `top` rows.
  std::string to_text(const TraceAnalysis* against = nullptr, std::size_t top = 10) const;
  /// These three throw WriteError, and leave it to the caller to commit the file.
  void write_json(OutputFile& file, const TraceAnalysis* against = nullptr) const;
  void write_csv(OutputFile& file, const TraceAnalysis* against = nullptr) const;
  /// One self-contained page. Throws std::invalid_argument if the analysis has no timeline.
  void write_html(OutputFile& file, const TraceAnalysis* against = nullptr) const;

 private:
  friend TraceAnalysis analyze_trace(const std::string& path, const AnalysisOptions& options);
  friend std::unique_ptr<Sink> analyze_run(TraceAnalysis& result, const AnalysisOptions& options,
                                           const TraceOptions& kept);

  explicit TraceAnalysis(AnalysisData&& data);
  static const AnalysisData* data_of(const TraceAnalysis* analysis);

  std::shared_ptr<const AnalysisData> data_;
};

/// Reads a VCD or Perfetto trace, in memory that does not grow with it. `path` may be a pipe. Throws
/// ReadError.
TraceAnalysis analyze_trace(const std::string& path, const AnalysisOptions& options = {});

/// A sink for one run. Its finish() sets `result` to the analysis of the trace that open_trace would have
/// written with `kept`. It throws as open_trace and its sink do, and `result` then stays as it was.
std::unique_ptr<Sink> analyze_run(TraceAnalysis& result, const AnalysisOptions& options = {},
                                  const TraceOptions& kept = {});

}  // namespace nnpa::traces
