// Reads a trace file back into the event stream.
#pragma once

#include <functional>
#include <string>

#include "nnpa/traces/events.hpp"
#include "nnpa/traces/formats/unit_list.hpp"
#include "nnpa/traces/read_error.hpp"

namespace nnpa::traces {

/// Streams the VCD or Perfetto trace at `path` into `sink`, in constant memory. The content tells the format,
/// so `path` may be a pipe. The sink sees only events that are in order, in range and properly nested.
/// `progress` gets the share that is read, if the size is known.
///
/// `units`, if not null, is filled with the trace's units before the sink's begin(). Without it, the sink
/// could not tell what a unit is that this build lacks, so that unit's events are left out.
void read_trace(const std::string& path, Sink& sink, const std::function<void(double)>& progress = {},
                UnitList* units = nullptr);

}  // namespace nnpa::traces
