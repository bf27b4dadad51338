// The Backend whose machine is the simulator.
#pragma once

#include "nnpa/runtime/backend/backend.hpp"
#include "nnpa/sim/simulator.hpp"

namespace nnpa::backend {

class SimulatedBackend final : public Backend {
 public:
  /// Instructions that the planner only tries out are left out of the log.
  enum class Use : std::uint8_t { execution, dry_runs };

  SimulatedBackend(const sim::Config& config, sim::Mode mode, Use use)
      : simulator_(config, mode), use_(use) {}

  /// The session reaches traces, counters and recordings through this. Nothing below the session does.
  sim::Simulator& simulator() { return simulator_; }
  const sim::Simulator& simulator() const { return simulator_; }

  isa::Completion execute(isa::Function function, isa::ParameterBlock& block) override;
  isa::Completion execute_side_by_side(std::span<const isa::Instruction> instructions) override;
  Elapsed elapsed() const override;

  isa::Extensions extensions() const override { return simulator_.extensions(); }
  std::string name() const override { return simulator_.config().name(); }
  int accelerators() const override { return simulator_.config().accelerators(); }
  void run_on_host(traces::HostActivity activity, std::string_view what, const sim::HostWork& work,
                   std::span<const sim::Access> accesses) override {
    simulator_.run_on_host(activity, what, work, accesses);
  }
  void reset_clock() override { simulator_.reset(); }
  bool computes_values() const override { return simulator_.mode() != sim::Mode::timing; }
  void set_computes_values(bool computes) override {
    simulator_.set_mode(computes ? sim::Mode::full : sim::Mode::timing);
  }
  void begin_node(std::string_view name, std::string_view op) override { simulator_.begin_node(name, op); }
  void end_node() override { simulator_.end_node(); }
  void empty_cache() override { simulator_.empty_cache(); }

 private:
  void map_memory(const std::byte* buffer, std::uint64_t bytes, std::uint64_t space) override {
    simulator_.map_memory(buffer, bytes, {space, 0});
  }
  void unmap_memory(const std::byte* buffer) override { simulator_.unmap_memory(buffer); }
  bool logs_instructions() const;

  sim::Simulator simulator_;
  Use use_;
};

}  // namespace nnpa::backend
