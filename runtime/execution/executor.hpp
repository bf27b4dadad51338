// Runs the steps of one region.
#pragma once

#include "nnpa/runtime/execution/fallback.hpp"
#include "nnpa/runtime/execution/hooks.hpp"
#include "nnpa/runtime/execution/profiler.hpp"

namespace nnpa::execution {

class Executor {
 public:
  Executor(lowering::DeviceContext& context, Profiler& profiler)
      : context_(context), profiler_(profiler), is_timing_only_(!context.computes_values()) {}

  /// Starts an inference.
  void begin() { attempt_ = {}; }
  /// Starts it again after RoundedEarlier. The host then computes every step, and an observer does not see
  /// again what it has seen.
  void restart_on_host() { attempt_ = {.avoids_device = true, .seen_before = attempt_.seen}; }

  /// Returns the region's results, which own their elements.
  plan::Scope run(plan::Region& region, const plan::Scope& scope, const Hooks& hooks);

  bool is_timing_only() const { return is_timing_only_; }

 private:
  void bind(plan::Step& step) const;
  void run_step(plan::Step& step);
  void do_chores(const plan::Step& step);
  void run_on_host(plan::Step& step);
  /// Returns false if the numbers do not fit the device.
  bool run_on_device(plan::Step& step);
  void tile(const plan::Step& step);
  void untile(plan::Step& step);
  void note_rounding(const plan::Step& step);
  void observe(plan::Step& step, const Hooks& hooks);

  lowering::DeviceContext& context_;
  Profiler& profiler_;
  bool is_timing_only_;
  lowering::Arena arena_;
  struct Attempt {
    bool avoids_device = false;
    /// Whether a region has passed on a value that the device rounded.
    bool has_rounded = false;
    /// The values that the observer has been due to see, in this attempt and in the one before.
    std::uint64_t seen = 0, seen_before = 0;
  };
  Attempt attempt_;
  Frame frame_{context_.cell_format()};
  Fallback fallback_{context_, profiler_, frame_};
};

/// Stands for a value that timing mode has not computed. Reading its elements fails.
Tensor not_computed(TensorType type);

}  // namespace nnpa::execution
