// Reads a trace file back into the event stream.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>

#include "nnpa/traces/events.hpp"

namespace nnpa::traces {

/// A trace that is missing, truncated, damaged or not ours. The message gives the file, the line and the
/// cause.
class ReadError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Streams the VCD or Perfetto trace at `path` into `sink`, in constant memory. The content tells the format,
/// so `path` may be a pipe. The sink sees only events that are in order, in range and properly nested.
/// `progress` gets the share that is read, if the size is known.
void read_trace(const std::string& path, Sink& sink, const std::function<void(double)>& progress = {});

}  // namespace nnpa::traces
