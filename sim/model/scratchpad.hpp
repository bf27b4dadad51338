// The accelerator's own memory. In lockstep it holds real data, and checks capacity and hazards.
#pragma once

#include <cstddef>
#include <vector>

#include "nnpa/sim/model/monitor.hpp"

namespace nnpa::sim {

class Scratchpad : public sc_core::sc_module {
 public:
  Scratchpad(const sc_core::sc_module_name& name, Monitor& monitor);

  Targets<Scratchpad, Claim> units{"units"};

 private:
  tlm::tlm_sync_enum access(int unit, Claim& claim, tlm::tlm_phase& phase, sc_core::sc_time& delay);
  void check_claim(const firmware::MicroOp& op);
  void check_release(const firmware::MicroOp& op);

  Monitor& monitor_;
  std::uint64_t fill_ = 0;

  // Lockstep only.
  std::vector<std::byte> storage_;
  std::vector<const firmware::MicroOp*> running_;
  std::vector<firmware::Region> occupied_;
};

}  // namespace nnpa::sim
