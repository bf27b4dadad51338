// Sums of counters, and energy from them.
#include "nnpa/sim/counters.hpp"

#include <cmath>

#include "nnpa/sim/settings/settings.hpp"

namespace nnpa::sim {

Activity Counters::total() const {
  Activity sum;
  for (const Activity& activity : by_function) sum += activity;
  return sum;
}

double Counters::extrapolated_share() const {
  const Picoseconds time = total().time;
  return time == 0 ? 0 : static_cast<double>(extrapolated) / static_cast<double>(time);
}

Energy estimate_energy(const Config& config, const Counters& counters) {
  constexpr double kJoulesPerPicojoule = 1e-12;
  const auto& cost = config.settings().energy;
  const auto joules = [](std::uint64_t count, double picojoules) {
    return static_cast<double>(count) * picojoules * kJoulesPerPicojoule;
  };
  const Activity all = counters.total();
  const std::uint64_t activation_cycles = to_cycles(config, all.unit(traces::Unit::activation).busy);
  return {.arrays = joules(all.issued_fp16_macs, cost.fp16_mac_pj) +
                    joules(all.issued_s8_macs, cost.s8_mac_pj) +
                    joules(activation_cycles, cost.activation_cycle_pj),
          .memory = joules(all.bytes_read + all.bytes_written, cost.cache_byte_pj) +
                    joules(all.dram_bytes + counters.host_dram_bytes, cost.dram_byte_pj),
          .accelerator_static = cost.accelerator_watts * traces::to_seconds(all.occupied),
          .cores = cost.core_watts * traces::to_seconds(counters.host + all.time)};
}

std::uint64_t to_cycles(const Config& config, Picoseconds time) {
  return std::llround(static_cast<double>(time) * config.settings().clock_ghz / 1e3);
}

}  // namespace nnpa::sim
