// A driver wired to a simulated device, and the trace of what it does.
#pragma once

#include <initializer_list>
#include <memory>
#include <optional>

#include "environment.hpp"
#include "nnpa/driver/driver.hpp"
#include "nnpa/sim/kernels/parallel.hpp"
#include "nnpa/sim/simulator.hpp"

namespace nnpa::zdnn {

class Simulation {
 public:
  explicit Simulation(const SimulationSettings& settings);

  sim::Simulator& simulator() { return simulator_; }
  driver::Driver& driver() { return driver_; }
  kernels::ThreadScope& threads();
  /// Ends oneTBB's threads, unless the program uses them too. One of them could hold a lock across a fork.
  void release_threads();

  isa::CellFormat cell_format() const { return driver_.extensions().cell_format; }
  /// In timing mode tensors hold nothing, and the host's share of a call is only priced.
  bool computes_values() const { return simulator_.mode() != sim::Mode::timing; }
  bool has_second_format() const { return driver_.capabilities().formats.contains(1); }

  /// Advances the clock by host work. `tensors` leaves out the program's own arrays: it has just used them,
  /// so they are taken to be in the cache.
  void charge_layout(std::string_view what, const sim::HostWork& work,
                     std::initializer_list<sim::Access> tensors) {
    simulator_.run_on_host(traces::HostActivity::layout, what, work, tensors);
  }
  void charge_compute(std::string_view what, const sim::HostWork& work,
                      std::initializer_list<sim::Access> tensors) {
    simulator_.run_on_host(traces::HostActivity::compute, what, work, tensors);
  }

  bool is_tracing() const { return trace_ != nullptr; }
  /// Throws if the file could not be written.
  void finish_trace();
  /// Stops tracing and writes nothing.
  void abandon_trace();

 private:
  std::unique_ptr<traces::Sink> trace_;
  sim::Simulator simulator_;
  driver::Driver driver_;
  int thread_limit_;
  std::optional<kernels::ThreadScope> threads_;
};

}  // namespace nnpa::zdnn
