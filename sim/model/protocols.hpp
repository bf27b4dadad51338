// The TLM-2.0 payloads and sockets that join the modules, and what all modules of a machine share.
#pragma once

#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/multi_passthrough_target_socket.h>
#include <tlm_utils/passthrough_target_socket.h>
#include <tlm_utils/simple_initiator_socket.h>

#include <exception>
#include <systemc>
#include <tlm>

#include "nnpa/firmware/micro_op.hpp"
#include "nnpa/sim/memory/time_limit.hpp"
#include "nnpa/sim/model/job.hpp"
#include "nnpa/sim/settings/settings.hpp"

namespace nnpa::sim {

/// Command unit to unit. BEGIN_REQ starts the micro-op, and BEGIN_RESP comes back when it ends.
/// A Job travels in the same way, from core to arbiter to command unit.
struct Dispatch {
  Job* job = nullptr;
  const firmware::MicroOp* op = nullptr;
};

/// Unit to scratchpad. BEGIN_REQ claims the micro-op's regions, and END_RESP gives them up.
struct Claim : Dispatch {
  /// The scratchpad's first byte, if the job moves data.
  std::byte* storage = nullptr;
};

/// Mover or write-back unit to memory: a whole block, completed at once with its time annotated.
struct Transfer : Claim {
  /// A remote accelerator reaches the data through the links between chips.
  bool is_remote = false;
  /// The part of the annotated time that a hit in the local cache would have saved.
  Picoseconds stall = 0;
};

template <typename Payload>
struct Protocol {
  using tlm_payload_type = Payload;
  using tlm_phase_type = tlm::tlm_phase;
};

inline constexpr unsigned kBusBits = 8 * isa::kStickBytes;

template <typename Module, typename Payload>
using Initiator = tlm_utils::simple_initiator_socket<Module, kBusBits, Protocol<Payload>>;
template <typename Module, typename Payload>
using Target = tlm_utils::passthrough_target_socket<Module, kBusBits, Protocol<Payload>>;
template <typename Module, typename Payload>
using Initiators = tlm_utils::multi_passthrough_initiator_socket<Module, kBusBits, Protocol<Payload>>;
template <typename Module, typename Payload>
using Targets = tlm_utils::multi_passthrough_target_socket<Module, kBusBits, Protocol<Payload>>;

/// Sends a phase on the forward path, and returns the time that the target annotates.
template <typename Interface, typename Payload>
Picoseconds send(Interface* target, Payload& payload, tlm::tlm_phase phase = tlm::BEGIN_REQ) {
  sc_core::sc_time delay;
  target->nb_transport_fw(payload, phase, delay);
  return static_cast<Picoseconds>(delay.value());
}

template <typename Interface, typename Payload>
void respond(Interface* initiator, Payload& payload) {
  tlm::tlm_phase phase = tlm::BEGIN_RESP;
  sc_core::sc_time delay;
  initiator->nb_transport_bw(payload, phase, delay);
}

/// Each context keeps SystemC's default resolution of one picosecond.
inline sc_core::sc_time to_sc_time(Picoseconds time) { return sc_core::sc_time::from_value(time); }

struct Environment {
  const Settings& settings;
  CoreScript* script = nullptr;
  /// Null unless a trace wants micro-ops.
  traces::Sink* sink = nullptr;
  /// The caller's clock less SystemC's.
  Picoseconds clock_offset = 0;
  std::exception_ptr failure = nullptr;

  Picoseconds now() const {
    return clock_offset + static_cast<Picoseconds>(sc_core::sc_get_curr_simcontext()->time_stamp().value());
  }
  Picoseconds cycles(double count) const { return from_nanoseconds(count / settings.clock_ghz); }

  /// Runs the body of a process. SystemC would lose the type of an exception, so the first is kept here and
  /// the simulation is left to starve.
  template <typename Body>
  void guard(Body body) noexcept {
    if (failure) return;
    try {
      body();
    } catch (...) {
      failure = std::current_exception();
    }
  }
};

}  // namespace nnpa::sim
