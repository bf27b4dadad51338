// The simulator's counters, for C.
#include "nnpa/sim/counters.hpp"

#include <nnpa_sim.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "library.hpp"

namespace nnpa::zdnn {
namespace {

// Programs allocate these structs themselves, so a change of size or layout would corrupt their memory.
static_assert(sizeof(nnpa_sim_unit_counters) == 40 && sizeof(nnpa_sim_counters) == 312);
static_assert(offsetof(nnpa_sim_unit_counters, micro_ops) == 0);
static_assert(offsetof(nnpa_sim_unit_counters, busy_cycles) == 8);
static_assert(offsetof(nnpa_sim_unit_counters, operand_stall_cycles) == 16);
static_assert(offsetof(nnpa_sim_unit_counters, buffer_stall_cycles) == 24);
static_assert(offsetof(nnpa_sim_unit_counters, memory_stall_cycles) == 32);
static_assert(offsetof(nnpa_sim_counters, instructions) == 0);
static_assert(offsetof(nnpa_sim_counters, executions) == 8);
static_assert(offsetof(nnpa_sim_counters, cycles) == 16);
static_assert(offsetof(nnpa_sim_counters, overhead_cycles) == 24);
static_assert(offsetof(nnpa_sim_counters, fp16_macs) == 32);
static_assert(offsetof(nnpa_sim_counters, s8_macs) == 40);
static_assert(offsetof(nnpa_sim_counters, bytes_read) == 48);
static_assert(offsetof(nnpa_sim_counters, bytes_written) == 56);
static_assert(offsetof(nnpa_sim_counters, dram_bytes) == 64);
static_assert(offsetof(nnpa_sim_counters, units) == 72);

/// The unit in each slot of nnpa_sim_counters::units. The device may have more, and in another order.
constexpr std::array kUnitsInStruct{traces::Unit::command,    traces::Unit::mover,
                                    traces::Unit::fp16_array, traces::Unit::s8_array,
                                    traces::Unit::activation, traces::Unit::write_back};
static_assert(kUnitsInStruct.size() == NNPA_SIM_UNIT_COUNT);

/// A counter that can be read by name: either a count, or a time that is given out in cycles.
template <typename Sums>
struct NamedCounter {
  std::string_view name;
  std::uint64_t Sums::* count = nullptr;
  sim::Picoseconds Sums::* time = nullptr;

  std::uint64_t read(const Sums& sums, const sim::Config& config) const {
    return count != nullptr ? sums.*count : sim::to_cycles(config, sums.*time);
  }
};

constexpr auto kDeviceCounters = std::to_array<NamedCounter<sim::Activity>>({
    {"instructions", &sim::Activity::instructions},
    {"executions", &sim::Activity::executions},
    {"cycles", nullptr, &sim::Activity::time},
    {"overhead_cycles", nullptr, &sim::Activity::overhead},
    {"fp16_macs", &sim::Activity::fp16_macs},
    {"s8_macs", &sim::Activity::s8_macs},
    {"bytes_read", &sim::Activity::bytes_read},
    {"bytes_written", &sim::Activity::bytes_written},
    {"dram_bytes", &sim::Activity::dram_bytes},
});

constexpr auto kUnitCounters = std::to_array<NamedCounter<sim::UnitActivity>>({
    {"micro_ops", &sim::UnitActivity::micro_ops},
    {"busy_cycles", nullptr, &sim::UnitActivity::busy},
    {"operand_stall_cycles", nullptr, &sim::UnitActivity::operand_stall},
    {"buffer_stall_cycles", nullptr, &sim::UnitActivity::buffer_stall},
    {"memory_stall_cycles", nullptr, &sim::UnitActivity::memory_stall},
});

/// A C string that is made at compile time, and so needs neither a lock nor a destructor.
using CounterName = std::array<char, 48>;

constexpr CounterName joined_name(std::initializer_list<std::string_view> parts) {
  CounterName name{};
  char* end = name.data();
  for (const std::string_view part : parts) end = std::copy(part.begin(), part.end(), end);
  *end = '\0';
  return name;
}

constexpr auto kUnitCNames = [] {
  std::array<CounterName, sim::kUnitNames.size()> names{};
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = joined_name({sim::kUnitNames[i]});
  return names;
}();

/// The device's counters come first, and then each unit's.
constexpr auto kCounterCNames = [] {
  std::array<CounterName, kDeviceCounters.size() + sim::kUnitNames.size() * kUnitCounters.size()> names{};
  std::size_t count = 0;
  for (const auto& counter : kDeviceCounters) names[count++] = joined_name({counter.name});
  for (const std::string_view unit : sim::kUnitNames) {
    for (const auto& counter : kUnitCounters) names[count++] = joined_name({unit, ".", counter.name});
  }
  return names;
}();

const char* name_at(std::span<const CounterName> names, int index) {
  return index >= 0 && index < std::ssize(names) ? names[index].data() : nullptr;
}

std::uint64_t read_counter(const sim::Activity& activity, const sim::Config& config, std::string_view name) {
  std::size_t index = 0;
  while (index < kCounterCNames.size() && name != kCounterCNames[index].data()) ++index;
  if (index == kCounterCNames.size())
    fail(ZDNN_UNAVAILABLE_FUNCTION, "there is no counter '" + std::string(name) + "'");
  if (index < kDeviceCounters.size()) return kDeviceCounters[index].read(activity, config);
  index -= kDeviceCounters.size();
  return kUnitCounters[index % kUnitCounters.size()].read(activity.units[index / kUnitCounters.size()],
                                                          config);
}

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
  for (std::size_t i = 0; i < kUnitsInStruct.size(); ++i) {
    const sim::UnitActivity& unit = activity.unit(kUnitsInStruct[i]);
    counters.units[i] = {unit.micro_ops, cycles(unit.busy), cycles(unit.operand_stall),
                         cycles(unit.buffer_stall), cycles(unit.memory_stall)};
  }
  return counters;
}

/// Zero without a device.
double figure(kernels::FunctionRef<double(const sim::Simulator&)> read) {
  double value = 0;
  with_library([&](Library& library) {
    if (library.has_simulation()) value = read(library.simulation().simulator());
  });
  return value;
}

}  // namespace
}  // namespace nnpa::zdnn

using namespace nnpa;
using namespace nnpa::zdnn;

zdnn_status nnpa_sim_get_counters(int function, nnpa_sim_counters* counters) {
  return run_call(__func__, [&](Library& library) {
    const sim::Simulator& simulator = library.simulation().simulator();
    *required(counters, "counters") = to_c(activity_of(simulator.counters(), function), simulator.config());
    return ZDNN_OK;
  });
}

const char* nnpa_sim_unit_name(int index) { return name_at(kUnitCNames, index); }

const char* nnpa_sim_counter_name(int index) { return name_at(kCounterCNames, index); }

zdnn_status nnpa_sim_get_counter(int function, const char* name, uint64_t* value) {
  return run_call(__func__, [&](Library& library) {
    const sim::Simulator& simulator = library.simulation().simulator();
    *required(value, "value") =
        read_counter(activity_of(simulator.counters(), function), simulator.config(), required(name, "name"));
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
