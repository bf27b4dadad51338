#include "nnpa/sim/routine.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "nnpa/sim/recording.hpp"

namespace nnpa::sim {
namespace {

Picoseconds duration_of(const Turn& turn) { return turn.alone + turn.hold; }

/// It keeps both the duration and the time for which accelerators are held.
Turn joined(const Turn& a, const Turn& b) {
  const int accelerators = std::max(a.accelerators, b.accelerators);
  if (accelerators == 0) return {a.alone + b.alone};
  const Picoseconds hold = (a.accelerators * a.hold + b.accelerators * b.hold) / accelerators;
  return {duration_of(a) + duration_of(b) - hold, accelerators, hold};
}

Routine with_short_turns_joined(const Routine& routine, std::size_t most_turns) {
  if (routine.size() <= most_turns) return routine;
  const Picoseconds longest = 2 * sim::duration_of(routine) / static_cast<Picoseconds>(most_turns);
  Routine shorter;
  for (const Turn& turn : routine) {
    if (!shorter.empty() && duration_of(shorter.back()) + duration_of(turn) <= longest) {
      shorter.back() = joined(shorter.back(), turn);
    } else {
      shorter.push_back(turn);
    }
  }
  return shorter;
}

}  // namespace

Routine measure_routine(const Config& config, const Recording& recording, const std::vector<EntryTime>& alone,
                        int cores) {
  const std::vector<EntryTime> shared = cores > 1 ? time_entries(config, recording, cores) : alone;
  Routine routine;
  double on_core = 0;
  for (std::size_t i = 0; i < recording.size(); ++i) {
    const auto calls = static_cast<int>(recording[i].calls.size());
    if (calls == 0) {
      on_core += shared[i].elapsed;
      continue;
    }
    // The library calls take what is left of the time when nothing else wants an accelerator.
    const int accelerators = std::min(calls, config.accelerators());
    on_core += std::max(alone[i].elapsed - alone[i].held / accelerators, 0.0);
    const auto turns = static_cast<int>(std::ceil(alone[i].executions / accelerators));
    for (int turn = 0; turn < turns; ++turn)
      routine.push_back({std::llround(std::exchange(on_core, 0)), accelerators,
                         std::llround(shared[i].held / accelerators / turns)});
  }
  if (on_core > 0 || routine.empty()) routine.push_back({std::llround(on_core)});
  // A single core never waits, so nothing is lost by joining all its turns.
  constexpr std::size_t kMostTurns = 256;
  return with_short_turns_joined(routine, cores > 1 ? kMostTurns : 1);
}

Picoseconds duration_of(const Routine& routine) {
  Picoseconds sum = 0;
  for (const Turn& turn : routine) sum += duration_of(turn);
  return sum;
}

}  // namespace nnpa::sim
