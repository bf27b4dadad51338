// The queue for the accelerators.
#include "nnpa/sim/model/arbiter.hpp"

#include <utility>

namespace nnpa::sim {

Arbiter::Arbiter(const sc_core::sc_module_name& name, const Environment& environment)
    : sc_module(name), environment_(environment), holders_(environment.settings.accelerators) {
  cores.register_nb_transport_fw(this, &Arbiter::request);
  accelerators.register_nb_transport_bw(this, &Arbiter::release);
}

tlm::tlm_sync_enum Arbiter::request(int core, Job& job, tlm::tlm_phase& /*phase*/,
                                    sc_core::sc_time& /*delay*/) {
  job.requested_at = environment_.now();
  waiting_.push_back({&job, core});
  grant();
  return tlm::TLM_ACCEPTED;
}

/// Those who wait go first, so that an instruction that ended with condition code 3 really yields.
tlm::tlm_sync_enum Arbiter::release(int accelerator, Job& job, tlm::tlm_phase& /*phase*/,
                                    sc_core::sc_time& /*delay*/) {
  const int core = std::exchange(holders_[accelerator], {}).core;
  grant();
  respond(cores[core], job);
  return tlm::TLM_COMPLETED;
}

void Arbiter::grant() {
  for (std::size_t i = 0; i < holders_.size() && !waiting_.empty(); ++i) {
    if (holders_[i].job != nullptr) continue;
    holders_[i] = waiting_.front();
    waiting_.erase(waiting_.begin());
    Job& job = *holders_[i].job;
    job.activity.waiting += environment_.now() - job.requested_at;
    send(accelerators[static_cast<int>(i)], job);
  }
}

}  // namespace nnpa::sim
