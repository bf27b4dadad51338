// Issues the jobs of a task one library call after another, and goes on when the last has ended.
#include "nnpa/sim/model/core.hpp"

namespace nnpa::sim {

Core::Core(const sc_core::sc_module_name& name, Environment& environment, int index)
    : sc_module(name), environment_(environment), index_(index) {
  arbiter.register_nb_transport_bw(this, &Core::job_done);
  SC_METHOD(wake);
  sensitive << timer_;
  dont_initialize();
}

void Core::start() { timer_.notify(sc_core::SC_ZERO_TIME); }

/// The repeat after condition code 3 is a branch inside the library, and costs no second call.
Picoseconds Core::call_time(const Job& job) const {
  return job.progress.is_partial() ? 0 : from_nanoseconds(environment_.settings.command.call_ns);
}

void Core::begin_task() {
  task_ = {};
  issued_ = 0;
  if (!environment_.script->next(index_, environment_.now(), task_)) return;
  unfinished_ = task_.jobs.size();
  calls_began_at_ = environment_.now() + task_.delay;
  timer_.notify(to_sc_time(task_.delay + (task_.jobs.empty() ? 0 : call_time(task_.jobs[0]))));
}

void Core::wake() {
  environment_.guard([this] {
    if (issued_ == task_.jobs.size()) return begin_task();
    Job& job = task_.jobs[issued_++];
    job.activity.overhead += environment_.now() - calls_began_at_;
    if (issued_ < task_.jobs.size()) timer_.notify(to_sc_time(call_time(task_.jobs[issued_])));
    send(arbiter[0], job);
  });
}

tlm::tlm_sync_enum Core::job_done(Job& job, tlm::tlm_phase& /*phase*/, sc_core::sc_time& /*delay*/) {
  if (job.progress.is_partial() && task_.repeats) {
    send(arbiter[0], job);
  } else {
    job.ended_at = environment_.now();
    if (--unfinished_ == 0) begin_task();
  }
  return tlm::TLM_COMPLETED;
}

}  // namespace nnpa::sim
