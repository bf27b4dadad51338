#include "nnpa/sim/model/stand_ins.hpp"

#include <deque>
#include <string>

#include "nnpa/sim/model/arbiter.hpp"
#include "nnpa/sim/model/context.hpp"
#include "nnpa/sim/model/core.hpp"

namespace nnpa::sim {
namespace {

class StandIn : public sc_core::sc_module {
 public:
#if SC_VERSION_MAJOR < 3  // SystemC 3 deprecates this macro.
  SC_HAS_PROCESS(StandIn);
#endif
  StandIn(const sc_core::sc_module_name& name, Environment& environment)
      : sc_module(name), environment_(environment) {
    arbiter.register_nb_transport_fw(this, &StandIn::accept);
    SC_METHOD(complete);
    sensitive << timer_;
    dont_initialize();
  }

  Target<StandIn, Job> arbiter{"arbiter"};

 private:
  tlm::tlm_sync_enum accept(Job& job, tlm::tlm_phase& /*phase*/, sc_core::sc_time& /*delay*/) {
    job_ = &job;
    timer_.notify(to_sc_time(job.activity.occupied));
    return tlm::TLM_ACCEPTED;
  }

  void complete() {
    environment_.guard([this] { respond(arbiter[0], *job_); });
  }

  Environment& environment_;
  sc_core::sc_event timer_;
  Job* job_ = nullptr;
};

}  // namespace

Picoseconds run_with_stand_ins(Settings settings, int cores, CoreScript& script) {
  settings.command.call_ns = 0;
  const Context context;
  const Context::Scope scope(context);
  Environment environment{settings, &script};
  Arbiter arbiter("arbiter", environment);
  std::deque<Core> all_cores;
  std::deque<StandIn> accelerators;
  for (int i = 0; i < cores; ++i)
    all_cores.emplace_back(("core" + std::to_string(i)).c_str(), environment, i).arbiter.bind(arbiter.cores);
  for (int i = 0; i < static_cast<int>(settings.accelerators); ++i)
    arbiter.accelerators.bind(
        accelerators.emplace_back(("nnpa" + std::to_string(i)).c_str(), environment).arbiter);
  for (Core& core : all_cores) core.start();
  sc_core::sc_start();
  if (environment.failure) std::rethrow_exception(environment.failure);
  return environment.now();
}

}  // namespace nnpa::sim
