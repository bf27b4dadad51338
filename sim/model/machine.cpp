// Builds the modules, joins their sockets, and runs them.
#include "nnpa/sim/model/machine.hpp"

#include <deque>
#include <optional>
#include <stdexcept>
#include <string>

#include "nnpa/sim/model/arbiter.hpp"
#include "nnpa/sim/model/command_unit.hpp"
#include "nnpa/sim/model/context.hpp"
#include "nnpa/sim/model/core.hpp"
#include "nnpa/sim/model/memory.hpp"
#include "nnpa/sim/model/scratchpad.hpp"
#include "nnpa/sim/model/units.hpp"

namespace nnpa::sim {
namespace {

class AcceleratorUnits : public sc_core::sc_module {
 public:
  AcceleratorUnits(const sc_core::sc_module_name& name, Environment& environment, Memory& memory, int index)
      : sc_module(name), monitor_(environment, index) {
    for (Unit* unit :
         std::initializer_list<Unit*>{&mover_, &fp16_array_, &s8_array_, &activation_, &write_back_}) {
      command_.units.bind(unit->command);
      unit->scratchpad.bind(scratchpad_.units);
    }
    mover_.memory.bind(memory.ports);
    write_back_.memory.bind(memory.ports);
  }

  Target<CommandUnit, Job>& socket() { return command_.arbiter; }

 private:
  Monitor monitor_;
  CommandUnit command_{"command", monitor_};
  Scratchpad scratchpad_{"scratchpad", monitor_};
  TransferUnit mover_{"mover", monitor_, traces::Unit::mover};
  Fp16Array fp16_array_{"fp16_array", monitor_};
  S8Array s8_array_{"s8_array", monitor_};
  ActivationArray activation_{"activation", monitor_};
  TransferUnit write_back_{"write_back", monitor_, traces::Unit::write_back};
};

struct Modules {
  Modules(Environment& environment, Hierarchy& hierarchy, int core_count)
      : arbiter("arbiter", environment), memory("memory", environment, hierarchy) {
    for (int i = 0; i < core_count; ++i) {
      cores.emplace_back(("core" + std::to_string(i)).c_str(), environment, i).arbiter.bind(arbiter.cores);
    }
    for (int i = 0; i < static_cast<int>(environment.settings.accelerators); ++i) {
      arbiter.accelerators.bind(
          accelerators.emplace_back(("nnpa" + std::to_string(i)).c_str(), environment, memory, i).socket());
    }
  }

  Arbiter arbiter;
  Memory memory;
  std::deque<Core> cores;
  std::deque<AcceleratorUnits> accelerators;
};

}  // namespace

firmware::Target firmware_target(const Settings& settings) {
  const auto shape = [](const ArraySettings& array) {
    return firmware::Target::Array{static_cast<std::uint32_t>(array.rows),
                                   static_cast<std::uint32_t>(array.columns)};
  };
  return {settings.scratchpad_bytes / isa::kStickBytes, shape(settings.fp16_array), shape(settings.s8_array),
          settings.command.yield_after_blocks};
}

struct Machine::Platform {
  Platform(const Settings& settings, Hierarchy& hierarchy, int cores) : environment{settings} {
    const Context::Scope scope(context);
    modules.emplace(environment, hierarchy, cores);
  }
  ~Platform() {
    const Context::Scope scope(context);
    modules.reset();
  }

  Picoseconds run(Picoseconds start) {
    const Context::Scope scope(context);
    environment.clock_offset += start - environment.now();
    for (Core& core : modules->cores) core.start();
    sc_core::sc_start();
    if (environment.failure) std::rethrow_exception(environment.failure);
    for (const Core& core : modules->cores) {
      if (core.is_in_task()) throw std::logic_error("firmware fault: the micro-ops wait for one another");
    }
    check_time(environment.now(), environment.settings, "an instruction");
    return environment.now();
  }

  Context context;
  Environment environment;
  std::optional<Modules> modules;
};

Machine::Machine(const Settings& settings, int cores)
    : settings_(settings), cores_(cores), hierarchy_(settings) {}

Machine::~Machine() = default;

Picoseconds Machine::run(CoreScript& script, Picoseconds start, traces::Sink* sink) {
  // A platform that throws is dropped, with whatever it had in flight.
  std::unique_ptr<Platform> platform =
      platform_ ? std::move(platform_) : std::make_unique<Platform>(settings_, hierarchy_, cores_);
  // Every transfer of the last run has ended, and the clock may have been set back since.
  hierarchy_.dram.clear();
  platform->environment.script = &script;
  platform->environment.sink =
      sink != nullptr && sink->detail() == traces::Detail::micro_ops ? sink : nullptr;
  const Picoseconds end = platform->run(start);
  // SystemC's own clock is never set back, so a platform is also dropped before that could overflow.
  if (end - platform->environment.clock_offset < kMostTime) platform_ = std::move(platform);
  return end;
}

}  // namespace nnpa::sim
