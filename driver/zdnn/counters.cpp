// The simulator's counters, for C.
#include "nnpa/sim/counters.hpp"

#include <nnpa_sim.h>

#include "library.hpp"

namespace nnpa::zdnn {
namespace {

static_assert(NNPA_SIM_UNIT_COUNT == sim::kUnitNames.size());
static_assert(NNPA_SIM_UNIT_WRITE_BACK == static_cast<int>(traces::Unit::write_back));

sim::Activity activity_of(const sim::Counters& counters, int function) {
  if (function == NNPA_SIM_ALL_FUNCTIONS) return counters.total();
  const auto code = static_cast<isa::Function>(function);
  if (static_cast<int>(code) != function || isa::find_function(code) == nullptr) {
    fail(ZDNN_UNAVAILABLE_FUNCTION, std::to_string(function) + " is not a function code");
  }
  return counters.of(code);
}

nnpa_sim_counters to_c(const sim::Activity& activity, const sim::Config& config) {
  const auto cycles = [&](sim::Picoseconds time) { return sim::to_cycles(config, time); };
  nnpa_sim_counters counters{.instructions = activity.instructions,
                             .executions = activity.executions,
                             .cycles = cycles(activity.time),
                             .overhead_cycles = cycles(activity.overhead),
                             .fp16_macs = activity.fp16_macs,
                             .s8_macs = activity.s8_macs,
                             .bytes_read = activity.bytes_read,
                             .bytes_written = activity.bytes_written,
                             .dram_bytes = activity.dram_bytes};
  for (std::size_t i = 0; i < activity.units.size(); ++i) {
    const sim::UnitActivity& unit = activity.units[i];
    counters.units[i] = {unit.micro_ops, cycles(unit.busy), cycles(unit.operand_stall),
                         cycles(unit.buffer_stall), cycles(unit.memory_stall)};
  }
  return counters;
}

/// Zero without a device.
double figure(kernels::FunctionRef<double(const sim::Simulator&)> read) {
  double value = 0;
  with_library([&](Library& library) {
    if (library.has_machine()) value = read(library.machine().simulator());
  });
  return value;
}

}  // namespace
}  // namespace nnpa::zdnn

using namespace nnpa;
using namespace nnpa::zdnn;

zdnn_status nnpa_sim_get_counters(int function, nnpa_sim_counters* counters) {
  return run_call(__func__, [&](Library& library) {
    const sim::Simulator& simulator = library.machine().simulator();
    *required(counters, "counters") = to_c(activity_of(simulator.counters(), function), simulator.config());
    return ZDNN_OK;
  });
}

double nnpa_sim_joules() {
  return figure([](const sim::Simulator& simulator) {
    return estimate_energy(simulator.config(), simulator.counters()).total();
  });
}

double nnpa_sim_extrapolated_share() {
  return figure([](const sim::Simulator& simulator) { return simulator.counters().extrapolated_share(); });
}
