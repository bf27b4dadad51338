// Runs the steps of one region.
#pragma once

#include <map>
#include <vector>

#include "nnpa/runtime/session/execution/ledger.hpp"
#include "nnpa/runtime/session/session.hpp"

namespace nnpa::execution {

class Executor {
 public:
  Executor(plan::Machine& machine, Ledger& ledger)
      : machine_(machine), ledger_(ledger), mode_(machine.simulator().mode()) {}

  /// Returns the region's results, which own their elements.
  plan::Scope run(plan::Region& region, const plan::Scope& scope, const RunOptions& options);

  bool is_timing_only() const { return mode_ == sim::Mode::timing; }

 private:
  // A value of a device step that the host has computed, or an observer has seen, instead.
  struct Spill {
    Tensor tensor;
    /// Its tiled copy is good enough for the device to go on with.
    bool fits = true;
  };

  std::byte* address(const plan::Location& location) const;
  void bind(plan::Step& step) const;
  void run_step(plan::Step& step);
  void run_on_host(plan::Step& step);
  void run_on_device(plan::Step& step);
  void tile(const plan::Step& step);
  void untile(plan::Step& step);
  void fall_back(plan::Step& step);
  Tensor host_value(const plan::StepOperand& operand, const Tensor& argument, bool charge);
  void observe(plan::Step& step, const RunOptions& options);

  plan::Machine& machine_;
  Ledger& ledger_;
  sim::Mode mode_;
  plan::Arena arena_;

  // Of the region that is running.
  plan::Region* region_ = nullptr;
  std::byte* base_ = nullptr;
  std::vector<const Tensor*> inputs_;
  std::map<passes::ValueId, Spill> spills_;
};

/// Stands for a value that timing mode has not computed. Reading its elements fails.
Tensor not_computed(TensorType type);

}  // namespace nnpa::execution
