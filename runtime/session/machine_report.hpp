// Between the simulator's terms and a report's.
#pragma once

#include "nnpa/runtime/session/report.hpp"
#include "nnpa/sim/shared_use.hpp"
#include "nnpa/sim/simulator.hpp"

namespace nnpa {

sim::Mode simulator_mode(Mode mode);

/// The device's settings, the simulated times, the counters and the energy.
void report_machine(const sim::Simulator& simulator, Report& report);

SharedUse describe_service(const sim::Load& load, const sim::Service& service);
/// The total and its three parts.
Report::Simulated describe_times(const sim::Simulator& simulator);

}  // namespace nnpa
