// Runs the firmware's program: starts each micro-op as soon as its unit is free and its dependencies have
// ended.
#pragma once

#include <array>

#include "nnpa/firmware/program.hpp"
#include "nnpa/sim/model/monitor.hpp"

namespace nnpa::sim {

class CommandUnit : public sc_core::sc_module {
 public:
#if SC_VERSION_MAJOR < 3  // SystemC 3 deprecates this macro.
  SC_HAS_PROCESS(CommandUnit);
#endif
  CommandUnit(const sc_core::sc_module_name& name, Monitor& monitor);

  Target<CommandUnit, Job> arbiter{"arbiter"};
  /// Bound in the order of traces::Unit, from the mover on.
  Initiators<CommandUnit, Dispatch> units{"units"};

 private:
  struct Lane {
    traces::Unit unit{};
    bool is_busy = false;
    Dispatch dispatch;
  };

  tlm::tlm_sync_enum accept(Job& job, tlm::tlm_phase& phase, sc_core::sc_time& delay);
  tlm::tlm_sync_enum unit_done(int unit, Dispatch& dispatch, tlm::tlm_phase& phase, sc_core::sc_time& delay);
  void wake();
  void retire(firmware::Queue queue);
  void dispatch_ready();
  void try_dispatch(firmware::Queue queue);
  void complete();
  Lane& lane(firmware::Queue queue) { return lanes_[static_cast<std::size_t>(queue)]; }

  Monitor& monitor_;
  firmware::Target target_;
  firmware::Program program_;
  std::array<Lane, firmware::kQueues> lanes_{};
  sc_core::sc_event timer_;
  Job* job_ = nullptr;
  Picoseconds granted_at_ = 0;
};

}  // namespace nnpa::sim
