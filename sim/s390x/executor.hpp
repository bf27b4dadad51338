// Executes a valid instruction on the guest's memory, for its values. Its time is the Timeline's business.
#pragma once

#include "nnpa/firmware/program.hpp"
#include "nnpa/sim/kernels/parallel.hpp"
#include "nnpa/sim/s390x/connection.hpp"
#include "nnpa/sim/s390x/timeline.hpp"
#include "nnpa/sim/staging/staging.hpp"

namespace nnpa::s390x {

/// It serves one connection at a time, and shares nothing with other executors.
class Executor {
 public:
  Executor(const sim::Config& config, const ExecOptions& options);

  isa::QueryBlock query();

  /// Says how far the next execution of a block comes.
  Execution plan(isa::Function function, const isa::ParameterBlock& block);
  /// Fetches and computes what that execution needs. Returns the range-violation flag.
  bool compute(Connection& guest, const Execution& execution, const isa::ParameterBlock& block);
  /// Sends the outputs, after an execution that completes the instruction.
  void store(Connection& guest);

 private:
  void fetch(Connection& guest, const isa::Instruction& instruction, bool needs_values);

  bool computes_values_, poisons_;
  kernels::ThreadScope threads_;
  sim::Simulator simulator_;
  firmware::Program program_;
  sim::Staging staging_;
};

}  // namespace nnpa::s390x
