// A simulated machine with its clock, its profile and its trace, on which the engines of a session run.
#pragma once

#include <deque>
#include <new>

#include "nnpa/runtime/backend/simulated/simulated_backend.hpp"
#include "nnpa/runtime/backend/simulated/warm_runs.hpp"
#include "nnpa/runtime/execution/engine.hpp"
#include "nnpa/runtime/plan/placement/dry_run_cost_model.hpp"
#include "nnpa/runtime/session/held_config_file.hpp"
#include "nnpa/runtime/session/noting_sink.hpp"
#include "nnpa/runtime/session/session.hpp"
#include "nnpa/runtime/session/writing.hpp"
#include "nnpa/sim/kernels/parallel.hpp"

namespace nnpa {

/// Turns what the lower layers throw into the runtime's own error.
template <typename Action>
void translating_errors(const Action& action) {
  try {
    writing(action);
  } catch (const sim::ConfigError& error) {
    fail(error.what());
  } catch (const std::bad_alloc&) {
    fail("there is not enough memory");
  } catch (const std::length_error&) {
    fail("there is not enough memory");
  }
}

/// An inference is `begin`, then runs of the engines, then `end`. One that fails need not end.
class Simulation {
 public:
  /// `subject` names the model in traces.
  Simulation(SessionOptions options, std::string subject);

  /// With what the config file adds to them.
  const SessionOptions& options() const { return options_; }
  /// The simulation keeps the model. `shape_information` takes the place of the options'.
  execution::Engine& add_engine(Model model, const std::string& shape_information);

  /// Runs `action` on the session's threads and within its memory.
  void execute(const std::function<void()>& action);

  /// An inference that `continues` finds the processor's cache as the last one left it.
  void begin(const RunOptions& run, bool continues);
  /// Makes the clock and the profile those of a warm inference, and finishes the trace.
  void end(const RunOptions& run, bool continues);

  /// Of the latest inference, without its outputs and its real time.
  Report report() const;
  Report::Simulated elapsed() const;
  const std::shared_ptr<const sim::Recording>& recording() const { return warm_runs_.recording(); }

 private:
  traces::Sink* begin_trace(const RunOptions& run);
  void time_warm_run(const RunOptions& run);
  Strings pin_warnings(const Report& report) const;

  SessionOptions options_;
  std::string subject_;
  std::unique_ptr<HeldConfigFile> piped_config_;
  Strings option_warnings_;
  sim::Config config_;
  const plan::Stack& stack_;
  // The backends and the models come before the profiler and the engines, whose plans they must outlive.
  backend::SimulatedBackend backend_, dry_runs_;
  std::vector<Model> models_;
  backend::WarmRuns warm_runs_{backend_.simulator()};
  plan::DryRunCostModel cost_model_;
  kernels::ThreadScope threads_;
  execution::Profiler profiler_{backend_};
  std::deque<execution::Engine> engines_;
  std::optional<NotingSink> trace_;
  std::optional<SharedUse> shared_use_;
};

}  // namespace nnpa
