// Runs an s390x Linux program under qemu-user, with a simulated device behind its NNPA instruction.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "nnpa/firmware/isa/functions.hpp"
#include "nnpa/sim/simulator.hpp"

namespace nnpa::s390x {

struct ExecOptions {
  /// The program and its arguments.
  std::vector<std::string> command;
  /// The folder that stands for the root of an s390x system. If it is empty, the usual places are tried.
  std::filesystem::path sysroot;
  /// The guest part, which is cross-compiled from guest/.
  std::filesystem::path guest;
  sim::Mode mode = sim::Mode::full;
  /// The most host threads that one instruction may use. Zero means every core.
  int threads = 0;
  /// Fills the padding of every output with NINF.
  bool poisons = false;
  /// Keeps what Outcome::write_trace needs, which takes memory for each instruction.
  bool keeps_history = false;
  /// Hears why a process of the program is being ended, at once and on any thread.
  std::function<void(const std::string&)> on_error = [](const std::string& /*message*/) {};
};

/// What the program did, in every mode. The simulator has the times and the units' counters.
struct Tally {
  struct Conversion {
    std::string_view mnemonic;
    std::uint64_t instructions = 0, elements = 0;
  };
  /// A thread that used the accelerator or a conversion.
  struct Core {
    std::uint64_t instructions = 0, conversions = 0;
    sim::Picoseconds time = 0;
  };

  /// Instructions that completed, in the order of isa::kFunctions. The query is free, and is left out.
  std::array<std::uint64_t, isa::kFunctions.size()> instructions{};
  /// Executions that ended with condition code 3, with condition code 1, and with the range-violation flag.
  std::uint64_t partial = 0, rejected = 0, range_violations = 0;
  std::vector<Conversion> conversions;
  sim::Picoseconds conversion_time = 0;
  std::vector<Core> cores;
};

struct Ending {
  /// The exit status, unless a signal ended the program.
  int status = 0;
  int signal = 0;
};

class Timeline;

struct Outcome {
  Ending ending;
  /// What the user should know, and do about it.
  std::vector<std::string> warnings;
  std::shared_ptr<const Timeline> timeline;

  const Tally& tally() const;
  const sim::Simulator& simulator() const;
  /// Begins, fills and finishes a trace.
  void write_trace(traces::Sink& sink, const std::string& subject) const;
};

/// Waits for the program, which has this process's streams and environment and gets the signals that are sent
/// to it. The calling thread must be the only one. Throws std::runtime_error if the program cannot be
/// started.
Outcome exec(const sim::Config& config, const ExecOptions& options);

}  // namespace nnpa::s390x
