// Estimates the time of work by doing it, without values, on a spare backend.
#pragma once

#include <unordered_map>

#include "nnpa/runtime/plan/placement/cost_model.hpp"

namespace nnpa::plan {

/// Each estimate starts from the cache that a warm inference would leave it: the operation's inputs have just
/// been made, and all the other weights have been read since its own were.
class DryRunCostModel final : public CostModel {
 public:
  /// `backend` computes no values, and is not the one that runs the plans: estimates move and reset its
  /// clock.
  DryRunCostModel(backend::Backend& backend, const lowering::HostCosts& host_costs);

  void begin_plan(const passes::Program& program) override;
  Picoseconds host_time(const sim::HostWork& work) override;
  DeviceEstimate device_time(const passes::Program& program, const passes::Op& op,
                             const lowering::DeviceForm& form, lowering::MatmulStrategy strategy) override;

 private:
  DeviceEstimate dry_run(const passes::Program& program, const passes::Op& op,
                         const lowering::DeviceForm& form, lowering::MatmulStrategy strategy);
  void touch(const sim::Access& access);
  void read_other_weights(std::uint64_t all_bytes, std::uint64_t own_bytes);
  /// Returns `estimate`, unless the placer could no longer add the plan's estimates up.
  Picoseconds counted(Picoseconds estimate);

  lowering::DeviceContext context_;
  std::uint64_t own_weights_space_, other_weights_space_;
  /// The size of the plan's weights if all its products ran on one side.
  std::uint64_t host_weight_bytes_ = 0, device_weight_bytes_ = 0;
  Picoseconds estimated_ = 0;
  /// A model's layers are alike, and so are most of the operations in its plans for two shapes.
  std::unordered_map<std::uint64_t, DeviceEstimate> known_;
};

}  // namespace nnpa::plan
