// Gives the host a step that the device could not do, or that its rounding has ruined.
#pragma once

#include "nnpa/runtime/execution/profiler.hpp"
#include "nnpa/runtime/execution/recomputation.hpp"

namespace nnpa::execution {

/// An infinity or NaN may be the fault of a value that an earlier region rounded. No step can go back there.
class RoundedEarlier : public std::exception {};

class Fallback {
 public:
  Fallback(lowering::DeviceContext& context, Profiler& profiler, Frame& frame)
      : context_(context), profiler_(profiler), frame_(frame) {}

  /// Computes a device step on the host. Its results go back to the device if they fit, and otherwise take
  /// the nodes that read them to the host too.
  void take_over(plan::Step& step);
  /// Computes a device step on the host, in a run that does without the device.
  void stand_in(plan::Step& step);
  /// Looks at the results of a step, wherever it ran, and replaces them if the device has ruined them.
  /// Throws RoundedEarlier.
  void review(plan::Step& step);

 private:
  void remove_false_infinities(plan::Step& step);
  void adopt(plan::Step& step, const Recomputation& recomputed);
  void note(const plan::Step& step, const char* cause);

  lowering::DeviceContext& context_;
  Profiler& profiler_;
  Frame& frame_;
};

}  // namespace nnpa::execution
