// What the environment variables ask of the library.
#pragma once

#include <zdnn.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nnpa/sim/simulator.hpp"

namespace nnpa::zdnn {

/// Each level includes those before it.
enum class LogLevel : std::uint8_t { off, fatal, error, warn, info, debug, trace };

/// The settings whose change takes a new machine.
struct MachineSettings {
  std::string device = "z17";
  std::vector<std::string> overrides;
  sim::Mode mode = sim::Mode::full;
  std::string trace;
  int threads = 0;

  bool operator==(const MachineSettings&) const = default;
};

struct InjectedFailure {
  /// Only calls of this function count; all do if it is empty.
  std::string function;
  /// Counts down to the call that fails. Zero: none does.
  std::uint64_t calls_left = 0;
  zdnn_status status = ZDNN_OK;
};

struct Environment {
  MachineSettings machine;
  bool poison = false;
  InjectedFailure failure;

  bool precheck = false;
  LogLevel log_level = LogLevel::fatal;
  std::vector<std::string> logged_functions;
  std::optional<zdnn_status> diagnosed_status;

  /// Throws std::invalid_argument, naming the variable, once the logging variables have been read.
  void read();
};

}  // namespace nnpa::zdnn
