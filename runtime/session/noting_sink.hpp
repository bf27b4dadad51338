// Adds to a trace what the plans know of each node: why it runs where it does, and its shapes.
#pragma once

#include <map>
#include <string>

#include "nnpa/runtime/execution/profiler.hpp"
#include "nnpa/traces/forwarding_sink.hpp"

namespace nnpa {

class NotingSink final : public traces::ForwardingSink {
 public:
  /// The notes are of the profiler's latest run, which may still be going on.
  NotingSink(traces::Sink& target, const execution::Profiler& profiler)
      : ForwardingSink(target), profiler_(&profiler) {}

  void begin_node(traces::Picoseconds time, const traces::NodeEvent& event) override;

 private:
  struct Note {
    std::string reason, shapes;
  };

  void take_notes();

  const execution::Profiler* profiler_;
  std::size_t noted_regions_ = 0;
  std::map<std::string, Note, std::less<>> notes_;
};

}  // namespace nnpa
