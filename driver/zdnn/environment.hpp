// What the environment variables ask of the library.
#pragma once

#include <zdnn.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "log.hpp"
#include "nnpa/sim/simulator.hpp"

namespace nnpa::zdnn {

/// The settings whose change takes a new simulation.
struct SimulationSettings {
  std::string device = "z17";
  std::vector<std::string> overrides;
  sim::Mode mode = sim::Mode::full;
  std::string trace;
  int threads = 0;

  bool operator==(const SimulationSettings&) const = default;
};

struct InjectedFailure {
  /// Only calls of this function count; all do if it is empty.
  std::string function;
  /// Counts down to the call that fails. Zero: none does.
  std::uint64_t calls_left = 0;
  zdnn_status status = ZDNN_OK;
};

struct Environment {
  SimulationSettings simulation;
  bool poison = false;
  InjectedFailure failure;

  bool precheck = false;
  std::optional<zdnn_status> diagnosed_status;

  /// Throws std::invalid_argument, naming the variable.
  void read();
};

LogSettings read_log_settings();

}  // namespace nnpa::zdnn
