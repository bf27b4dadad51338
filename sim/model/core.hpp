// A core: it follows a script, pays for each library call, and waits for its instructions.
#pragma once

#include <cstddef>

#include "nnpa/sim/model/protocols.hpp"

namespace nnpa::sim {

class Core : public sc_core::sc_module {
 public:
#if SC_VERSION_MAJOR < 3  // SystemC 3 deprecates this macro.
  SC_HAS_PROCESS(Core);
#endif
  Core(const sc_core::sc_module_name& name, Environment& environment, int index);

  Initiator<Core, Job> arbiter{"arbiter"};

  /// Asks the script for a task as soon as the simulation runs.
  void start();
  bool is_in_task() const { return unfinished_ != 0; }

 private:
  void wake();
  void begin_task();
  Picoseconds call_time(const Job& job) const;
  tlm::tlm_sync_enum job_done(Job& job, tlm::tlm_phase& phase, sc_core::sc_time& delay);

  Environment& environment_;
  int index_;
  sc_core::sc_event timer_;
  Task task_;
  Picoseconds calls_began_at_ = 0;
  std::size_t issued_ = 0, unfinished_ = 0;
};

}  // namespace nnpa::sim
