// The accelerator as a peripheral of someone else's SystemC virtual platform.
#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <systemc>
#include <tlm>

#include "nnpa/sim/simulator.hpp"

namespace nnpa::systemc {

/// Loosely timed, on the TLM-2.0 base protocol. It fetches the parameter block and the tensors through
/// `memory`, and is busy for the timed model's time or for those transfers' time, whichever is longer.
class Accelerator : public sc_core::sc_module {
 public:
  // Registers are 8 bytes, in host byte order. None can be written while the accelerator is busy.
  /// The parameter block's address, as in general register 1.
  static constexpr std::uint64_t kBlockRegister = 0x00;
  /// As general register 0. Writing a function code starts the instruction; afterwards it also holds the
  /// response code and the range-violation flag.
  static constexpr std::uint64_t kFunctionRegister = 0x08;
  /// Reading it lowers `interrupt`.
  static constexpr std::uint64_t kStatusRegister = 0x10;

  static constexpr int kResponseShift = 48;
  static constexpr std::uint64_t kRangeViolation = std::uint64_t{1} << 39;
  // The status: the condition code, this bit, and an isa::DataException.
  static constexpr std::uint64_t kConditionMask = 3;
  static constexpr std::uint64_t kBusy = 4;
  static constexpr int kExceptionShift = 8;

#if SC_VERSION_MAJOR < 3  // SystemC 3 deprecates this macro.
  SC_HAS_PROCESS(Accelerator);
#endif
  Accelerator(const sc_core::sc_module_name& name, const sim::Config& config,
              sim::Mode mode = sim::Mode::full);

  tlm_utils::simple_target_socket<Accelerator> registers{"registers"};
  tlm_utils::simple_initiator_socket<Accelerator> memory{"memory"};
  /// Raised when an instruction ends.
  sc_core::sc_out<bool> interrupt{"interrupt"};

  /// For counters and traces. Its clock runs only during instructions.
  sim::Simulator& simulator() { return simulator_; }
  /// Why the last instruction was rejected.
  const std::string& last_error() const { return last_error_; }

 private:
  void access(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay);
  void serve();
  void drive_interrupt();
  isa::Completion execute(isa::Function function);
  bool transfer(tlm::tlm_command command, std::uint64_t address, std::span<std::byte> data);

  sim::Simulator simulator_;
  std::uint64_t block_ = 0, function_ = 0, status_ = 0;
  bool is_raised_ = false;
  std::string last_error_;
  sc_core::sc_event started_, interrupt_changed_;
  /// Annotated by the platform's memory, and not yet waited for.
  sc_core::sc_time bus_delay_;
};

}  // namespace nnpa::systemc
