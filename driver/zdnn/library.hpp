// The library's one simulation, and the frame around every call: the lock, failures, logging, clock and
// trace.
#pragma once

#include <zdnn.h>

#include <memory>
#include <string>

#include "environment.hpp"
#include "simulation.hpp"
#include "status.hpp"
#include "worker.hpp"

namespace nnpa::zdnn {

/// Lives as long as the process, and is reached only under the lock.
class Library {
 public:
  /// Reads the environment, and replaces the simulation if its settings changed.
  void initialize();

  Environment& environment() { return environment_; }
  Worker& worker() { return worker_; }
  bool has_simulation() const { return simulation_ != nullptr; }
  /// Throws Failure if the settings were unusable.
  Simulation& simulation();
  /// Logs a failure to write it, which may have no caller to go to.
  bool finish_trace();

  void log(LogLevel level, std::string_view function, std::string_view message) const {
    log_.write(level, function, message);
  }

 private:
  Environment environment_;
  Log log_;
  Worker worker_;
  std::unique_ptr<Simulation> simulation_;
  std::string setup_error_;
};

using CallBody = kernels::FunctionRef<zdnn_status(Library&)>;

/// Runs `body` under the lock. It must not throw.
void with_library(kernels::FunctionRef<void(Library&)> body);

/// Runs `body` under the lock, and turns what it throws into a status.
zdnn_status run_call(const char* function, CallBody body);

/// The same on the worker, for a call that takes simulated time. It is a node of the trace, named for the
/// shape of `subject`.
zdnn_status run_operation(const char* function, const zdnn_ztensor* subject, CallBody body);

}  // namespace nnpa::zdnn
