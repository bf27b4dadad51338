// The cache hierarchy and DRAM, as one accelerator sees them.
#pragma once

#include "nnpa/sim/model/protocols.hpp"

namespace nnpa::sim {

/// Reads and writes have a port each, and do not delay one another.
class Memory : public sc_core::sc_module {
 public:
  /// A remote accelerator reaches the data through the links between chips.
  Memory(const sc_core::sc_module_name& name, const Environment& environment, bool is_remote);

  Target<Memory, Transfer> read_port{"read_port"}, write_port{"write_port"};

 private:
  tlm::tlm_sync_enum transfer(Transfer& block, tlm::tlm_phase& phase, sc_core::sc_time& delay);

  const Environment& environment_;
  bool is_remote_;
};

}  // namespace nnpa::sim
