// Opens trace files for writing.
#pragma once

#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "nnpa/traces/events.hpp"
#include "nnpa/traces/output_file.hpp"

namespace nnpa::traces {

/// What a trace keeps. With both windows, it keeps what lies in both.
struct TraceOptions {
  Detail detail = Detail::micro_ops;
  /// A window of simulated time.
  Picoseconds from = 0, to = std::numeric_limits<Picoseconds>::max();
  /// A window from the start of one named node to the end of another. An empty name leaves that side open.
  std::string first_node, last_node;
};

/// Reads "nodes", "instructions" or "micro-ops". Throws std::invalid_argument.
Detail parse_detail(std::string_view text);
/// Reads a time with its unit, such as "1.5ms" or "200us". Throws std::invalid_argument.
Picoseconds parse_time(std::string_view text);

/// Opens a VCD (".vcd") or Perfetto (".json") trace. Throws std::invalid_argument for another extension or
/// an empty window, and WriteError for a path that cannot be written.
///
/// The sink's events never throw, so they are safe inside the simulation kernel. It is finish() that
/// throws: WriteError if any write failed, std::invalid_argument if a node of the window never ran.
std::unique_ptr<Sink> open_trace(const std::string& path, const TraceOptions& options = {});

/// A sink that passes each event to all of `sinks`, as far as each one's detail asks for it.
std::unique_ptr<Sink> fan_out(std::vector<std::unique_ptr<Sink>> sinks);

/// Opens every path and fans out to them. Null if there are none.
std::unique_ptr<Sink> open_traces(const std::vector<std::string>& paths, const TraceOptions& options = {});

}  // namespace nnpa::traces
