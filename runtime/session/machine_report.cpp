#include "nnpa/runtime/session/machine_report.hpp"

#include "nnpa/sim/perf_events.hpp"

namespace nnpa {
namespace {

using traces::to_seconds;

Counters describe_activity(const sim::Config& config, std::string_view function,
                           const sim::Activity& activity) {
  const auto cycles = [&](sim::Picoseconds time) { return sim::to_cycles(config, time); };
  Counters counters{std::string(function), activity.instructions, cycles(activity.time), activity.bytes_read,
                    activity.bytes_written};
  counters.dram_bytes = activity.dram_bytes;
  for (std::size_t i = 0; i < activity.units.size(); ++i) {
    const sim::UnitActivity& unit = activity.units[i];
    counters.units.push_back({std::string(sim::kUnitNames[i]), unit.micro_ops, cycles(unit.busy),
                              cycles(unit.operand_stall), cycles(unit.buffer_stall),
                              cycles(unit.memory_stall)});
  }
  return counters;
}

}  // namespace

sim::Mode simulator_mode(Mode mode) {
  switch (mode) {
    case Mode::functional: return sim::Mode::functional;
    case Mode::timing: return sim::Mode::timing;
    case Mode::lockstep: return sim::Mode::lockstep;
    default: return sim::Mode::full;
  }
}

Report::Simulated describe_times(const sim::Simulator& simulator) {
  const sim::Totals& totals = simulator.totals();
  return {to_seconds(simulator.now()), to_seconds(totals.device), to_seconds(totals.layout),
          to_seconds(totals.host)};
}

void report_machine(const sim::Simulator& simulator, Report& report) {
  const sim::Config& config = simulator.config();
  report.device_name = config.name();
  report.device_settings = config.values();

  report.simulated = describe_times(simulator);

  const sim::Counters& counters = simulator.counters();
  report.simulated.dram_bytes = counters.dram_bytes();
  report.perf_events = sim::perf_events(config, counters);
  report.extrapolated_share = counters.extrapolated_share();
  report.energy_j = sim::estimate_energy(config, counters).total();
  report.counters = describe_activity(config, "all", counters.total());
  for (std::size_t i = 0; i < isa::kFunctions.size(); ++i) {
    if (counters.by_function[i].instructions == 0) continue;
    report.counters_by_function.push_back(
        describe_activity(config, isa::kFunctions[i].name, counters.by_function[i]));
  }
}

SharedUse describe_service(const sim::Load& load, const sim::Service& service) {
  return {.cores = load.cores,
          .requests = load.requests,
          .arrival_rate = load.arrival_rate,
          .duration_s = to_seconds(service.duration),
          .requests_per_s = service.requests_per_second,
          .mean_s = to_seconds(service.mean_latency),
          .p50_s = to_seconds(service.p50_latency),
          .p99_s = to_seconds(service.p99_latency),
          .max_s = to_seconds(service.max_latency),
          .mean_waiting_s = to_seconds(service.mean_waiting),
          .mean_queueing_s = to_seconds(service.mean_queueing),
          .utilisation = service.utilisation,
          .saturation_rate = service.saturation_rate};
}

}  // namespace nnpa
