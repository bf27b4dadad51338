// What a simulated machine has done, and an estimate of the energy that it took.
#pragma once

#include <array>
#include <cstdint>

#include "nnpa/firmware/isa/functions.hpp"
#include "nnpa/sim/activity/activity.hpp"
#include "nnpa/sim/settings/config.hpp"

namespace nnpa::sim {

struct Counters {
  /// In the order of isa::kFunctions.
  std::array<Activity, isa::kFunctions.size()> by_function{};
  /// Time in instructions unlike any that were measured on hardware.
  Picoseconds extrapolated = 0;
  /// Time that cores spent outside instructions.
  Picoseconds host = 0;
  /// What they made DRAM read and write meanwhile.
  std::uint64_t host_dram_bytes = 0;

  const Activity& of(isa::Function function) const { return by_function[isa::function_index(function)]; }
  Activity total() const;
  /// Of the cores and the accelerators together.
  std::uint64_t dram_bytes() const { return total().dram_bytes + host_dram_bytes; }
  /// From 0 to 1; 0 if there were no instructions.
  double extrapolated_share() const;
};

/// Joules, from costs that are all assumed.
struct Energy {
  double arrays = 0, memory = 0, accelerator_static = 0, cores = 0;

  double total() const { return arrays + memory + accelerator_static + cores; }
};

Energy estimate_energy(const Config& config, const Counters& counters);

/// A time in the accelerator's cycles.
std::uint64_t to_cycles(const Config& config, Picoseconds time);

}  // namespace nnpa::sim
