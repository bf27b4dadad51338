// Decides where each operation runs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nnpa/runtime/passes/program.hpp"
#include "nnpa/runtime/plan/device_call.hpp"

namespace nnpa::plan {

struct PlacedOp {
  const passes::Op* op = nullptr;
  /// Absent on the host.
  std::optional<DeviceForm> form;
  std::vector<sim::HostWork> host_work;
  std::string reason;
};

/// In the order of the schedule. `pricer` is in timing mode: every form is run on it once.
std::vector<PlacedOp> place(passes::Program& program, Machine& pricer, Placement placement);

}  // namespace nnpa::plan
