// The part of a Stack that decides where each operation runs.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "nnpa/runtime/lowering/lowering.hpp"
#include "nnpa/runtime/plan/placement/cost_model.hpp"

namespace nnpa::plan {

struct PlacedOp {
  const passes::Op* op = nullptr;
  /// How the device runs the operation. It is absent if the host does.
  std::optional<lowering::DeviceForm> form;
  /// What the operation costs on the host. A device operation has it too, in case it has to fall back.
  std::vector<sim::HostWork> host_work;
  /// Why it runs where it does, for the user.
  std::string reason;
  /// The input dimensions whose being symbolic keeps it on the host, if that is the reason.
  Strings symbolic_causes;
  /// It needs fp32, and is on the device because the user pinned it there. A run does not second-guess that.
  bool is_unprotected = false;
};

/// What a placer works with: the user's wish, the rest of its Stack, and what it may know of the machine.
struct PlacementContext {
  Placement placement{};
  const lowering::Rules& rules;
  const lowering::HostCosts& host_costs;
  /// Gives the device's functions, limits and number format.
  const driver::Driver& driver;
  int accelerators = 1;
  CostModel& cost_model;
};

/// A placer returns one entry for each operation, in the order of the program's schedule. It owes the
/// executor forms that the device accepts, which CostModel::device_time checks, and owes the user respect for
/// their pins.
using Placer = std::function<std::vector<PlacedOp>(passes::Program&, const PlacementContext&)>;

}  // namespace nnpa::plan
