// What a software stack does about numbers that do not fit the device.
#pragma once

#include <cstdint>
#include <utility>

#include "nnpa/driver/tiling.hpp"
#include "nnpa/firmware/isa/device.hpp"

namespace nnpa::lowering {

struct OverflowPolicy {
  driver::Overflow saturation = driver::Overflow::saturate;
  /// After a range violation the host computes the node again. Otherwise the device's result stands.
  bool falls_back = true;
};

/// A device whose range violations are counted instead of reported, so that a sequence of instructions goes
/// on to its end.
class HeedlessDevice final : public isa::Device {
 public:
  explicit HeedlessDevice(isa::Device& device) : device_(&device) {}

  isa::Completion execute(isa::Function function, isa::ParameterBlock& block) override {
    isa::Completion completion = device_->execute(function, block);
    if (std::exchange(completion.range_violation, false)) ++violations_;
    return completion;
  }
  isa::Extensions extensions() const override { return device_->extensions(); }

  /// Since the last call.
  std::uint64_t take_violations() { return std::exchange(violations_, 0); }

 private:
  isa::Device* device_;
  std::uint64_t violations_ = 0;
};

}  // namespace nnpa::lowering
