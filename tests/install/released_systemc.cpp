// Calls every function that release 0.1.0 declared for libnnpa_systemc. It stands for users' programs, so
// it must keep working as it is.
#include <nnpa/firmware/isa/float16.hpp>
#include <nnpa/firmware/isa/instruction.hpp>
#include <nnpa/sim/activity/activity.hpp>
#include <nnpa/sim/config.hpp>
#include <nnpa/sim/counters.hpp>
#include <nnpa/sim/host_work.hpp>
#include <nnpa/sim/simulator.hpp>
#include <nnpa/sim/systemc/accelerator.hpp>

#include "released_checks.hpp"

using namespace nnpa;

namespace {

struct alignas(isa::kPageBytes) Page {
  std::array<std::uint16_t, isa::kPageBytes / 2> cells{};

  isa::TensorView view() {
    return {.dims = {1, 1, 1, 1}, .data = reinterpret_cast<std::byte*>(cells.data())};
  }
};

sim::Config checked_config(const std::string& fixtures) {
  const sim::Config config = sim::Config::load(fixtures + "/z17.toml").with({"accelerator.count=2"});
  check(config.name() == "z17" && config.accelerators() == 2);
  check(sim::Config::parse(config.to_toml()).values() == config.values());
  check(throws<sim::ConfigError>([&] { config.with({"absent=1"}); }));
  return config;
}

void check_counters(const sim::Config& config, const sim::Counters& counters) {
  sim::Activity twice = counters.total();
  twice += counters.of(isa::Function::add);
  check(twice.instructions == 4 && twice.unit(traces::Unit::mover).busy > 0 && sim::kUnitNames[1] == "mover");
  check(counters.extrapolated_share() <= 1 && sim::estimate_energy(config, counters).total() > 0);
  check(sim::to_cycles(config, 1'000'000) == 2930);
}

void check_simulator(const sim::Config& config) {
  Page two, sum;
  two.cells[0] = isa::to_dlfloat16(2);
  const isa::Instruction add{
      .function = isa::Function::add, .inputs = {two.view(), two.view()}, .outputs = {sum.view()}};
  isa::ParameterBlock block = isa::encode(add);
  check(isa::decode(add.function, block).outputs[0].data == sum.view().data);

  sim::Simulator simulator(config, sim::Mode::timing);
  simulator.set_mode(sim::Mode::full);
  check(simulator.mode() == sim::Mode::full && !simulator.extensions().int32_matmul);
  check(simulator.trace_header().accelerators == simulator.config().accelerators());
  NodeCounter counter;
  simulator.set_trace(&counter);
  simulator.set_weight_footprint(isa::kPageBytes);
  simulator.declare_weights(two.view().data, isa::kPageBytes);
  simulator.start_recording();
  simulator.begin_node("node", "Add");
  check(simulator.execute(add.function, block).condition == isa::ConditionCode::complete);
  check(isa::from_dlfloat16(sum.cells[0]) == 4);
  check(simulator.execute_side_by_side({&add, 1}).condition == isa::ConditionCode::complete);
  const sim::HostWork work{sim::HostKernel::exp, 1000, 8000};
  simulator.run_on_host(traces::HostActivity::compute, "exp", work);
  simulator.end_node();
  check(simulator.stop_recording() != nullptr && counter.nodes == 1);
  simulator.forget_weights(two.view().data);
  simulator.set_trace(nullptr);
  check(simulator.price(work) > 0 && simulator.now() == simulator.totals().device + simulator.totals().host);
  check_counters(config, simulator.counters());
  simulator.reset();
  check(simulator.now() == 0);
}

}  // namespace

int sc_main(int /*argc*/, char** argv) try {
  const sim::Config config = checked_config(argv[1]);
  check_simulator(config);
  check_trace_files();
  systemc::Accelerator accelerator("nnpa", config, sim::Mode::timing);
  check(accelerator.simulator().mode() == sim::Mode::timing && accelerator.last_error().empty());
  std::puts("all checks passed");
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
