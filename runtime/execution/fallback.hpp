// Gives the host a step that the device could not do, or that its rounding has ruined.
#pragma once

#include "nnpa/runtime/execution/profiler.hpp"
#include "nnpa/runtime/execution/recomputation.hpp"

namespace nnpa::execution {

class Fallback {
 public:
  Fallback(lowering::DeviceContext& context, Profiler& profiler, Frame& frame)
      : context_(context), profiler_(profiler), frame_(frame) {}

  /// Computes a device step on the host. Its results go back to the device if they fit, and otherwise take
  /// the nodes that read them to the host too.
  void take_over(plan::Step& step);
  /// Looks at the results of a step, wherever it ran, and replaces them if the device has ruined them.
  void review(plan::Step& step);

 private:
  void adopt(plan::Step& step, const Recomputation& recomputed);
  void note(const plan::Step& step, const char* cause);

  lowering::DeviceContext& context_;
  Profiler& profiler_;
  Frame& frame_;
};

}  // namespace nnpa::execution
