// The one memory of a machine, as its accelerators see it.
#pragma once

#include "nnpa/sim/memory/hierarchy.hpp"
#include "nnpa/sim/model/protocols.hpp"

namespace nnpa::sim {

/// Each mover and write-back unit has a port of its own. They delay one another only in DRAM.
class Memory : public sc_core::sc_module {
 public:
  Memory(const sc_core::sc_module_name& name, const Environment& environment, Hierarchy& hierarchy);

  Targets<Memory, Transfer> ports{"ports"};

 private:
  tlm::tlm_sync_enum transfer(int port, Transfer& block, tlm::tlm_phase& phase, sc_core::sc_time& delay);

  const Environment& environment_;
  Hierarchy& hierarchy_;
};

}  // namespace nnpa::sim
