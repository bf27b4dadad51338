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

/// All of the peripheral but its sockets, whose type depends on the width of the bus. It is loosely timed, on
/// the TLM-2.0 base protocol. It fetches the parameter block and the inputs, stays busy until both those
/// transfers and the timed model are done, and only then stores the results.
class AcceleratorBase : public sc_core::sc_module {
 public:
  // Registers are 8 bytes, in host byte order, and are accessed whole or by halves. None can be written while
  // the accelerator is busy.
  /// The parameter block's address, as in general register 1.
  static constexpr std::uint64_t kBlockRegister = 0x00;
  /// As general register 0. Writing a function code starts the instruction; afterwards it also holds the
  /// response code and the range-violation flag. A write to the upper half alone is ignored.
  static constexpr std::uint64_t kFunctionRegister = 0x08;
  /// Reading it, or its lower half, lowers `interrupt`.
  static constexpr std::uint64_t kStatusRegister = 0x10;

  static constexpr int kResponseShift = 48;
  static constexpr std::uint64_t kRangeViolation = std::uint64_t{1} << 39;
  // The status: the condition code, this bit, and an isa::DataException.
  static constexpr std::uint64_t kConditionMask = 3;
  static constexpr std::uint64_t kBusy = 4;
  static constexpr int kExceptionShift = 8;

  /// Raised when an instruction ends.
  sc_core::sc_out<bool> interrupt{"interrupt"};

  /// For counters and traces. Its clock runs only during instructions.
  sim::Simulator& simulator() { return simulator_; }
  /// Why the last instruction was rejected.
  const std::string& last_error() const { return last_error_; }

 protected:
#if SC_VERSION_MAJOR < 3  // SystemC 3 deprecates this macro.
  SC_HAS_PROCESS(AcceleratorBase);
#endif
  AcceleratorBase(const sc_core::sc_module_name& name, const sim::Config& config, sim::Mode mode);

  void access_register(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay);
  unsigned debug_registers(tlm::tlm_generic_payload& transaction);

 private:
  virtual void access_memory(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay) = 0;

  std::uint64_t& register_at(std::uint64_t address);
  void set_interrupt(bool is_raised);
  void drive_interrupt();
  void serve();
  isa::Completion execute(isa::Function function);
  isa::Completion execute_on_copies(isa::Function function, const isa::ParameterBlock& block);
  void catch_up();
  bool transfer(tlm::tlm_command command, std::uint64_t address, std::span<std::byte> data);

  sim::Simulator simulator_;
  std::uint64_t block_ = 0, function_ = 0, status_ = 0;
  bool is_raised_ = false;
  std::string last_error_;
  sc_core::sc_event started_, interrupt_changed_;
  /// When the running instruction began, by the platform's clock and by the simulator's.
  sc_core::sc_time start_;
  sim::Picoseconds model_start_ = 0;
  /// Annotated by the platform's memory, and not yet waited for.
  sc_core::sc_time bus_delay_;
};

/// For a bus of TLM's default width, 32 bits.
class Accelerator : public AcceleratorBase {
 public:
  Accelerator(const sc_core::sc_module_name& name, const sim::Config& config,
              sim::Mode mode = sim::Mode::full);

  tlm_utils::simple_target_socket<Accelerator> registers{"registers"};
  tlm_utils::simple_initiator_socket<Accelerator> memory{"memory"};

 private:
  void access_memory(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay) override;
};

/// The same for a bus of 64 bits.
class Accelerator64 : public AcceleratorBase {
 public:
  Accelerator64(const sc_core::sc_module_name& name, const sim::Config& config,
                sim::Mode mode = sim::Mode::full);

  tlm_utils::simple_target_socket<Accelerator64, 64> registers{"registers"};
  tlm_utils::simple_initiator_socket<Accelerator64, 64> memory{"memory"};

 private:
  void access_memory(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay) override;
};

}  // namespace nnpa::systemc
