// Runs the steps of one region.
#pragma once

#include <map>
#include <vector>

#include "nnpa/runtime/execution/hooks.hpp"
#include "nnpa/runtime/execution/profiler.hpp"

namespace nnpa::execution {

class Executor {
 public:
  Executor(lowering::DeviceContext& context, Profiler& profiler)
      : context_(context), profiler_(profiler), is_timing_only_(!context.computes_values()) {}

  /// Returns the region's results, which own their elements.
  plan::Scope run(plan::Region& region, const plan::Scope& scope, const Hooks& hooks);

  bool is_timing_only() const { return is_timing_only_; }

 private:
  // The exact fp32 form of a value whose tiled copy was not made by the device: the host computed it in a
  // fallback, or an observer changed it. Readers on the host take it from here, and so lose nothing to the
  // 16-bit copy.
  struct Spill {
    Tensor tensor;
    /// Whether the tiled copy holds every value. If it does not, readers on the device fall back too.
    bool fits = true;
  };

  std::byte* address(const plan::Location& location) const;
  /// Where the host's copy of an operand lies in simulated memory, if it has one.
  std::optional<sim::Address> host_address(const plan::StepOperand& operand) const;
  /// The step's operands on the host. Those of a device step that it gets tiled are left out. The next call
  /// reuses the list.
  std::span<sim::Access> host_accesses(const plan::Step& step, bool runs_on_host);
  void bind(plan::Step& step) const;
  void run_step(plan::Step& step);
  void do_chores(const plan::Step& step);
  void run_on_host(plan::Step& step);
  void run_on_device(plan::Step& step);
  void tile(const plan::Step& step);
  void untile(plan::Step& step);
  void fall_back(plan::Step& step);
  Tensor host_value(const plan::StepOperand& operand, const Tensor& argument, bool charge);
  void observe(plan::Step& step, const Hooks& hooks);

  lowering::DeviceContext& context_;
  Profiler& profiler_;
  bool is_timing_only_;
  lowering::Arena arena_;

  // These belong to the region that is running.
  plan::Region* region_ = nullptr;
  std::byte* base_ = nullptr;
  std::vector<const Tensor*> inputs_;
  std::map<passes::ValueId, Spill> spills_;
  std::vector<sim::Access> accesses_;
};

/// Stands for a value that timing mode has not computed. Reading its elements fails.
Tensor not_computed(TensorType type);

}  // namespace nnpa::execution
