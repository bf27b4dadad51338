// SystemC as a library: a private kernel for each machine.
#pragma once

#include <memory>
#include <mutex>

namespace sc_core {
class sc_simcontext;
}

namespace nnpa::sim {

/// SystemC finds its kernel through one global pointer. A Scope takes a process-wide lock and points it at
/// this context; modules are made, run and destroyed only inside one. They may use SC_METHODs only, as
/// SC_THREADs do not survive being nested in another simulation.
class Context {
 public:
  Context();
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  class Scope {
   public:
    explicit Scope(const Context& context);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    std::lock_guard<std::mutex> lock_;
    sc_core::sc_simcontext* outer_;
  };

 private:
  std::unique_ptr<sc_core::sc_simcontext> kernel_;
};

}  // namespace nnpa::sim
