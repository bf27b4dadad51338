// The names are those of Linux's tools/perf/pmu-events/arch/s390.
#include "nnpa/sim/perf_events.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "nnpa/sim/settings/settings.hpp"

namespace nnpa::sim {
namespace {

std::string pai_event(const isa::FunctionInfo& info) {
  std::string name(info.name);
  if (info.family == isa::Family::matmul) name.insert(std::string_view("matmul").size(), "_op");
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::toupper(letter); });
  return "pai_ext/NNPA_" + name + "/";
}

}  // namespace

std::vector<std::pair<std::string, std::uint64_t>> perf_events(const Config& config,
                                                               const Counters& counters) {
  const Settings& settings = config.settings();
  const Activity all = counters.total();
  const auto core_cycles = [&](Picoseconds time) {
    return static_cast<std::uint64_t>(
        std::llround(static_cast<double>(time) * settings.host.clock_ghz / 1e3));
  };
  std::vector<std::pair<std::string, std::uint64_t>> events{
      {"cpum_cf/NNPA_INVOCATIONS/", all.executions},
      {"cpum_cf/NNPA_COMPLETIONS/", all.instructions},
      {"cpum_cf/NNPA_WAIT_LOCK/", core_cycles(all.waiting)},
      {"cpum_cf/NNPA_HOLD_LOCK/", core_cycles(all.occupied)}};
  if (settings.generation != isa::Generation::z16) {
    events.emplace_back("cpum_cf/NNPA_INST_ONCHIP/", all.executions - all.remote_executions);
    events.emplace_back("cpum_cf/NNPA_INST_OFFCHIP/", all.remote_executions);
  }
  events.emplace_back("pai_ext/NNPA_ALL/", all.instructions);
  for (const isa::FunctionInfo& info : isa::kFunctions) {
    const std::uint64_t completed = counters.of(info.function).instructions;
    if (completed != 0) events.emplace_back(pai_event(info), completed);
  }
  return events;
}

}  // namespace nnpa::sim
