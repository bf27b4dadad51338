// Switches SystemC between kernels, safely across threads and fork.
#include "nnpa/sim/model/context.hpp"

#include <pthread.h>

#include <cstdlib>
#include <systemc>
#include <utility>

// libsystemc does not load without an sc_main, which only its own main calls. A program that reaches this one
// has lost its main to SystemC's by link order, and must not seem to have succeeded.
extern "C" __attribute__((weak, visibility("default"))) int sc_main(int /*argc*/, char** /*argv*/) {
  std::abort();
}

// A process may hold several copies of this code, in libzdnn.so and in the runtime, but has one SystemC. The
// dynamic linker gives all copies the same instance of an exported inline variable.
extern "C" {
struct NnpaSystemcLock {
  std::mutex mutex;
  bool guards_fork = false;
};
__attribute__((visibility("default"))) inline constinit NnpaSystemcLock nnpa_systemc_lock;
}

namespace nnpa::sim {
namespace {

// A child must not inherit the lock from a thread that it lacks. Handlers that are registered first lock
// last, so registering before anyone else lets callers hold locks of their own around a simulation.
__attribute__((constructor(101))) void guard_against_fork() {
  if (std::exchange(nnpa_systemc_lock.guards_fork, true)) return;
  const auto unlock = [] { nnpa_systemc_lock.mutex.unlock(); };
  pthread_atfork([] { nnpa_systemc_lock.mutex.lock(); }, unlock, unlock);
}

}  // namespace

Context::Context() {
  const Scope scope(*this);
  kernel_ = std::make_unique<sc_core::sc_simcontext>();
}

Context::~Context() {
  const Scope scope(*this);
  kernel_.reset();
}

Context::Scope::Scope(const Context& context)
    : lock_(nnpa_systemc_lock.mutex), outer_(sc_core::sc_curr_simcontext) {
  sc_core::sc_curr_simcontext = context.kernel_.get();
}

Context::Scope::~Scope() { sc_core::sc_curr_simcontext = outer_; }

}  // namespace nnpa::sim
