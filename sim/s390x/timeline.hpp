// The simulated time of a program's instructions and conversions. It never touches a tensor.
#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "nnpa/firmware/progress.hpp"
#include "nnpa/sim/s390x/exec.hpp"
#include "nnpa/sim/s390x/protocol.hpp"

namespace nnpa::s390x {

/// One execution of a valid instruction that has the guest's addresses.
struct Execution {
  isa::Instruction instruction;
  firmware::Progress before, after;
};

/// The guest's threads take turns on one clock. What they wait for among themselves cannot be seen from here,
/// so any overlap would be invented, and would depend on the wall clock. Any thread may add to it.
class Timeline {
 public:
  Timeline(const sim::Config& config, sim::Mode mode, bool keeps_history);

  void add_conversions(std::uint64_t thread, const ConversionCounts& counts);
  void add_execution(std::uint64_t thread, const Execution& execution, bool range_violation);
  void add_rejection();

  // These are for when nothing more is being added.
  const Tally& tally() const { return tally_; }
  const sim::Simulator& simulator() const { return simulator_; }
  /// A trace's header says how many cores there are, so it is written afterwards, by timing everything again.
  void write_trace(traces::Sink& sink, const std::string& subject) const;

 private:
  /// Conversions, if there is work, and otherwise an execution.
  struct Step {
    int core = 0;
    sim::HostWork work;
    Execution execution;
    /// The inputs that the program has just written, and that are therefore in the cache.
    std::array<bool, 3> is_fresh{};
  };

  static void play(const Step& step, sim::Simulator& simulator);
  /// Returns the time that the step took.
  sim::Picoseconds add(const Step& step);
  int core_of(std::uint64_t thread);
  bool is_fresh(const isa::TensorView& input);

  std::mutex mutex_;
  sim::Simulator simulator_;
  bool is_timed_, keeps_history_;
  Tally tally_;
  std::deque<Step> history_;
  std::unordered_map<std::uint64_t, int> cores_;
  /// The addresses of the tensors that instructions have used.
  std::unordered_set<const std::byte*> known_tensors_;
  /// Cells that conversions have made, and that no input has been credited with yet.
  std::uint64_t fresh_cells_ = 0;
};

}  // namespace nnpa::s390x
