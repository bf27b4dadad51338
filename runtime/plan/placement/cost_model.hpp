// The planner's estimates of time. A report never gives them as the result: it gives what the run took.
#pragma once

#include "nnpa/runtime/lowering/device_call.hpp"

namespace nnpa::plan {

using backend::Picoseconds;

struct DeviceEstimate {
  Picoseconds time = 0;
  /// Whether MatmulStrategy::joins_stack would change what the form does, and so is worth trying.
  bool could_join_stack = false;
};

/// An estimate must not depend on what was estimated before it, since the placer adds estimates up in any
/// order.
class CostModel {
 public:
  virtual ~CostModel() = default;

  /// The estimates that follow are for operations of `program`.
  virtual void begin_plan(const passes::Program& /*program*/) {}
  virtual Picoseconds host_time(const sim::HostWork& work) = 0;
  /// The time of `form`, which is no view, from tiled inputs to tiled outputs. Throws lowering::Rejection if
  /// the device would refuse one of its instructions.
  virtual DeviceEstimate device_time(const passes::Program& program, const passes::Op& op,
                                     const lowering::DeviceForm& form, lowering::MatmulStrategy strategy) = 0;
};

}  // namespace nnpa::plan
