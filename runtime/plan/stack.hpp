// The software between a model and the device. One planner, executor and device serve every Stack.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "nnpa/runtime/passes/pass.hpp"
#include "nnpa/runtime/plan/placement/placer.hpp"

namespace nnpa::plan {

struct Stack {
  std::string name;
  /// They run in this order on each region's program, once its shapes are known.
  std::vector<passes::Pass> passes;
  /// An operator that has no rule here stays on the host.
  lowering::Rules rules;
  Placer placer;
  std::shared_ptr<const lowering::HostCosts> host_costs;
};

}  // namespace nnpa::plan
