// Estimates the time of work by doing it, without values, on a spare backend.
#pragma once

#include "nnpa/runtime/plan/placement/cost_model.hpp"

namespace nnpa::plan {

class DryRunCostModel final : public CostModel {
 public:
  /// `backend` computes no values, and is not the one that runs the plans: estimates move and reset its
  /// clock.
  DryRunCostModel(backend::Backend& backend, const lowering::HostCosts& host_costs);

  Picoseconds host_time(const sim::HostWork& work) override;
  DeviceEstimate device_time(const passes::Program& program, const passes::Op& op,
                             const lowering::DeviceForm& form, lowering::MatmulStrategy strategy) override;

 private:
  lowering::DeviceContext context_;
};

}  // namespace nnpa::plan
