// Cuts an event stream down to a level of detail and a window.
#pragma once

#include <memory>

#include "nnpa/traces/formats/trace_file.hpp"

namespace nnpa::traces {

/// Throws std::invalid_argument for a window of time that is empty.
void check_window(const TraceOptions& options);

/// Passes on what `options` keep, with every node, instruction and micro-op both begun and ended. Work that
/// an edge of the window cuts keeps its time inside the window and loses its counts. A node has its reason
/// and shapes at its first run, and again whenever they change.
std::unique_ptr<Sink> filter_events(std::unique_ptr<Sink> next, const TraceOptions& options);

}  // namespace nnpa::traces
