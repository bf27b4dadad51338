// Shares the accelerators among the cores: first come, first served, one execution at a time.
#pragma once

#include <vector>

#include "nnpa/sim/model/protocols.hpp"

namespace nnpa::sim {

class Arbiter : public sc_core::sc_module {
 public:
  Arbiter(const sc_core::sc_module_name& name, const Environment& environment);

  Targets<Arbiter, Job> cores{"cores"};
  /// The local accelerator is bound first, and is preferred.
  Initiators<Arbiter, Job> accelerators{"accelerators"};

 private:
  struct Request {
    Job* job = nullptr;
    int core = 0;
  };

  tlm::tlm_sync_enum request(int core, Job& job, tlm::tlm_phase& phase, sc_core::sc_time& delay);
  tlm::tlm_sync_enum release(int accelerator, Job& job, tlm::tlm_phase& phase, sc_core::sc_time& delay);
  void grant();

  const Environment& environment_;
  std::vector<Request> waiting_;
  /// By accelerator; no job if it is free.
  std::vector<Request> holders_;
};

}  // namespace nnpa::sim
