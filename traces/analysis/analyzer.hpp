// Sums up where a trace's time went. trace_analysis.hpp is the public face of this.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "nnpa/traces/analysis/cost.hpp"
#include "nnpa/traces/analysis/timeline.hpp"
#include "nnpa/traces/formats/unit_list.hpp"

namespace nnpa::traces {

/// All runs of the nodes with one name and operator, of all nodes of an operator, or of one kind of host
/// work.
struct CostRow {
  std::string name, op;
  TraceCost cost;
  /// Of a node, at its first run.
  std::string reason, shapes;
};

/// Picoseconds.
struct UnitUse {
  double busy = 0;
  /// By Stall.
  std::array<double, kStallNames.size()> stalled{};
  double micro_ops = 0, bytes = 0;

  double all_stalled() const;
};

struct AnalysisData {
  Header header;
  /// The units of each accelerator.
  UnitList unit_list = UnitList::of_this_build();
  /// The finest that the trace shows.
  Detail detail = Detail::nodes;
  Picoseconds start = 0, end = 0;
  /// Its time is the cores' together: the span, times their number.
  TraceCost total;
  /// In order of first appearance. They add up to the total, as do the operators.
  std::vector<CostRow> nodes;
  /// Costliest first.
  std::vector<CostRow> operators;
  /// By the work's name, with its activity as `op`. Costliest first.
  std::vector<CostRow> host_work;
  /// By accelerator, then as in `unit_list`. Empty unless the trace has micro-ops.
  std::vector<UnitUse> units;
  double peak_scratchpad_bytes = 0;
  /// Empty unless it was asked for.
  Timeline timeline;

  double span() const { return static_cast<double>(end - start); }
  /// The value of a device setting, without a string's quotes; empty if there is none.
  std::string setting(std::string_view key) const;
  /// Whose software the times are for, as "the onnx-mlir stack".
  std::string software() const;
  /// "mover", or "accelerator 1 mover" among several.
  std::string unit_name(std::size_t unit) const;
};

/// A sink that fills `result`, and calls `on_finish` when that is complete. Its memory is bounded: past
/// 50,000 different nodes, the rest share one row.
std::unique_ptr<Sink> make_analyzer(AnalysisData& result, bool with_timeline = false,
                                    std::function<void()> on_finish = {});

/// Reads the file with read_trace, and throws its ReadError.
AnalysisData analyze_file(const std::string& path, bool with_timeline = false,
                          const std::function<void(double)>& progress = {});

}  // namespace nnpa::traces
