// The one interface between the runtime and a machine: a core, its accelerators, and their clock.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "nnpa/firmware/isa/device.hpp"
#include "nnpa/firmware/isa/instruction.hpp"
#include "nnpa/sim/host/access.hpp"
#include "nnpa/sim/host/work.hpp"
#include "nnpa/traces/events.hpp"

namespace nnpa::backend {

using traces::Picoseconds;

/// How the core has spent its time since the clock was reset.
struct Elapsed {
  Picoseconds device = 0, layout = 0, host = 0;

  Picoseconds total() const { return device + layout + host; }
};

/// The runtime reaches the accelerator only through instructions, and learns what the accelerator can do
/// from the query instruction. Host kernels run in the runtime's own code; the backend is only told of them,
/// so that it can account for their time. One thread at a time uses a backend, and the backend outlives every
/// plan that has run on it.
class Backend : public isa::Device {
 public:
  /// Names the machine in messages.
  virtual std::string name() const = 0;

  /// How many accelerators the core can keep busy at once.
  virtual int accelerators() const = 0;
  /// Runs instructions to completion, on as many accelerators as there are. The caller promises that none of
  /// them reads or writes another's output. The result is the first rejection, if there is one, and otherwise
  /// says whether any of them had a range violation.
  virtual isa::Completion execute_side_by_side(std::span<const isa::Instruction> instructions) = 0;

  /// Accounts for work that the runtime does on the core. `what` names it in a trace, and `accesses` says
  /// where its data lies, as far as that is known. HostKernel::none takes no time, and only makes the
  /// accesses.
  virtual void run_on_host(traces::HostActivity activity, std::string_view what, const sim::HostWork& work,
                           std::span<const sim::Access> accesses) = 0;

  virtual Elapsed elapsed() const = 0;
  virtual void reset_clock() = 0;

  /// False if the backend only keeps time. It must then accept any aligned address and touch none, and the
  /// runtime skips its own kernels too.
  virtual bool computes_values() const { return true; }
  /// Called only on a backend that starts out keeping time alone, to switch values on for the few steps that
  /// decide a shape or a branch, and off again.
  virtual void set_computes_values(bool /*computes*/) {}

  /// The work between these calls belongs to one of the model's nodes. They are only for traces.
  virtual void begin_node(std::string_view /*name*/, std::string_view /*op*/) {}
  virtual void end_node() {}

  /// Called only on a backend that is used for estimates, so that each starts from a known state.
  virtual void empty_cache() {}

  /// A space of addresses that no other buffer is in.
  std::uint64_t new_space() { return ++spaces_; }

 private:
  friend class Allocation;

  /// These tell a backend that models memory where each Allocation lies.
  virtual void map_memory(const std::byte* /*buffer*/, std::uint64_t /*bytes*/, std::uint64_t /*space*/) {}
  virtual void unmap_memory(const std::byte* /*buffer*/) {}

  std::uint64_t spaces_ = sim::Address::kProcess;
  /// Ranges without memory are handed out upwards from here. No process has memory this high, so they are
  /// distinct from real buffers as well as from one another.
  std::uintptr_t next_unbacked_address_ = std::uintptr_t{1} << 60;
};

}  // namespace nnpa::backend
