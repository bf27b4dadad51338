// Registers and bus transfers around a Simulator, which runs in a SystemC context of its own.
#include "nnpa/sim/systemc/accelerator.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "nnpa/sim/staging/staging.hpp"

namespace nnpa::systemc {
namespace {

constexpr unsigned kRegisterBytes = 8;
constexpr unsigned kHalfBytes = kRegisterBytes / 2;
constexpr std::uint64_t kRegistersEnd = AcceleratorBase::kStatusRegister + kRegisterBytes;
constexpr unsigned kLowerHalfOffset = std::endian::native == std::endian::little ? 0 : kHalfBytes;

/// Whether the transaction has the form of a register access.
tlm::tlm_response_status check_form(const tlm::tlm_generic_payload& transaction) {
  const unsigned length = transaction.get_data_length();
  if (transaction.get_address() >= kRegistersEnd) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  if (length != kRegisterBytes && length != kHalfBytes) return tlm::TLM_BURST_ERROR_RESPONSE;
  if (transaction.get_address() % length != 0) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  // Many initiators leave the streaming width at zero, and mean no streaming.
  if (transaction.get_streaming_width() != 0 && transaction.get_streaming_width() < length)
    return tlm::TLM_BURST_ERROR_RESPONSE;
  if (transaction.get_byte_enable_ptr() != nullptr) return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  return tlm::TLM_OK_RESPONSE;
}

unsigned char* byte_of(std::uint64_t& value, std::uint64_t address) {
  return reinterpret_cast<unsigned char*>(&value) + address % kRegisterBytes;
}

isa::Completion bad_address(std::string_view what) {
  return {.condition = isa::ConditionCode::rejected,
          .exception = isa::DataException::address,
          .detail = "the platform's memory refused an access to " + std::string(what)};
}

}  // namespace

// The platform's own processor model pays for the library call.
AcceleratorBase::AcceleratorBase(const sc_core::sc_module_name& name, const sim::Config& config,
                                 sim::Mode mode)
    : sc_module(name), simulator_(config.with({"command.call_ns=0"}), mode) {
  SC_THREAD(serve);
  // The datapath runs on this thread, and SystemC's default stack is small.
  set_stack_size(8 << 20);
  SC_METHOD(drive_interrupt);
  sensitive << interrupt_changed_;
}

std::uint64_t& AcceleratorBase::register_at(std::uint64_t address) {
  if (address < kFunctionRegister) return block_;
  return address < kStatusRegister ? function_ : status_;
}

void AcceleratorBase::access_register(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay) {
  transaction.set_response_status(check_form(transaction));
  if (!transaction.is_response_ok()) return;
  const std::uint64_t address = transaction.get_address();
  const unsigned length = transaction.get_data_length();
  std::uint64_t& value = register_at(address);
  const bool has_lower_half = length == kRegisterBytes || address % kRegisterBytes == kLowerHalfOffset;

  if (transaction.is_read()) {
    std::memcpy(transaction.get_data_ptr(), byte_of(value, address), length);
    if (&value == &status_ && has_lower_half) set_interrupt(false);
  } else if (transaction.is_write()) {
    // A narrow bus may deliver the upper half after the lower one has started the instruction.
    if (&value == &function_ && !has_lower_half) return;
    if (&value == &status_ || (status_ & kBusy) != 0)
      return transaction.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
    std::memcpy(byte_of(value, address), transaction.get_data_ptr(), length);
    if (&value == &function_) {
      function_ &= 0xFF;
      status_ = kBusy;
      set_interrupt(false);
      started_.notify(delay);
    }
  }
}

unsigned AcceleratorBase::debug_registers(tlm::tlm_generic_payload& transaction) {
  std::uint64_t end = 0;
  if (transaction.is_read()) end = kRegistersEnd;
  if (transaction.is_write() && (status_ & kBusy) == 0) end = kStatusRegister;
  unsigned done = 0;
  for (std::uint64_t address = transaction.get_address();
       address < end && done < transaction.get_data_length(); ++address, ++done) {
    unsigned char& ours = *byte_of(register_at(address), address);
    unsigned char& theirs = transaction.get_data_ptr()[done];
    if (transaction.is_read()) {
      theirs = ours;
    } else {
      ours = theirs;
    }
  }
  return done;
}

void AcceleratorBase::set_interrupt(bool is_raised) {
  if (is_raised == is_raised_) return;
  is_raised_ = is_raised;
  interrupt_changed_.notify(sc_core::SC_ZERO_TIME);
}

void AcceleratorBase::drive_interrupt() { interrupt.write(is_raised_); }

void AcceleratorBase::serve() {
  while (true) {
    wait(started_);
    start_ = sc_core::sc_time_stamp();
    model_start_ = simulator_.now();
    const isa::Completion completion = execute(static_cast<isa::Function>(function_));
    catch_up();

    function_ |= static_cast<std::uint64_t>(completion.response) << kResponseShift;
    if (completion.range_violation) function_ |= kRangeViolation;
    status_ = static_cast<std::uint64_t>(completion.condition) |
              static_cast<std::uint64_t>(completion.exception) << kExceptionShift;
    last_error_ = completion.detail;
    set_interrupt(true);
  }
}

isa::Completion AcceleratorBase::execute(isa::Function function) {
  isa::ParameterBlock block;
  const std::span bytes = std::as_writable_bytes(std::span(&block, 1));
  if (function == isa::Function::query) {
    const isa::Completion completion = simulator_.execute(function, block);
    catch_up();
    return transfer(tlm::TLM_WRITE_COMMAND, block_, bytes.first(sizeof(isa::QueryBlock)))
               ? completion
               : bad_address("the query block");
  }
  if (!transfer(tlm::TLM_READ_COMMAND, block_, bytes)) return bad_address("the parameter block");

  isa::Completion verdict = sim::validate_guest_block(simulator_.config(), function, block);
  if (verdict.condition == isa::ConditionCode::rejected) return verdict;
  if (simulator_.mode() != sim::Mode::timing) return execute_on_copies(function, block);
  const isa::Instruction instruction = isa::decode(function, block);
  return simulator_.execute_side_by_side({&instruction, 1});
}

isa::Completion AcceleratorBase::execute_on_copies(isa::Function function, const isa::ParameterBlock& block) {
  sim::Staging staging;
  staging.stage(function, block);
  for (const sim::StagedOperand& input : staging.inputs()) {
    if (!transfer(tlm::TLM_READ_COMMAND, input.guest_address, input.bytes())) return bad_address(input.name);
  }
  for (const sim::StagedOperand& output : staging.outputs()) std::ranges::fill(output.bytes(), std::byte{});
  isa::Completion completion = staging.execute(simulator_);
  // A driver that forgets to wait must not find its results.
  catch_up();
  for (const sim::StagedOperand& output : staging.outputs()) {
    if (!transfer(tlm::TLM_WRITE_COMMAND, output.guest_address, output.bytes()))
      return bad_address(output.name);
  }
  return completion;
}

/// Waits until the timed model and the transfers so far are done.
void AcceleratorBase::catch_up() {
  const sc_core::sc_time model_time(static_cast<double>(simulator_.now() - model_start_), sc_core::SC_PS);
  const sc_core::sc_time& now = sc_core::sc_time_stamp();
  wait(std::max(start_ + model_time, now + bus_delay_) - now);
  bus_delay_ = sc_core::SC_ZERO_TIME;
}

/// No transaction crosses a page boundary.
bool AcceleratorBase::transfer(tlm::tlm_command command, std::uint64_t address, std::span<std::byte> data) {
  tlm::tlm_generic_payload transaction;
  while (!data.empty()) {
    const auto bytes = static_cast<unsigned>(
        std::min<std::uint64_t>(data.size(), isa::kPageBytes - address % isa::kPageBytes));
    transaction.set_command(command);
    transaction.set_address(address);
    transaction.set_data_ptr(reinterpret_cast<unsigned char*>(data.data()));
    transaction.set_data_length(bytes);
    transaction.set_streaming_width(bytes);
    transaction.set_dmi_allowed(false);
    transaction.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    access_memory(transaction, bus_delay_);
    if (!transaction.is_response_ok()) return false;
    address += bytes;
    data = data.subspan(bytes);
  }
  return true;
}

Accelerator::Accelerator(const sc_core::sc_module_name& name, const sim::Config& config, sim::Mode mode)
    : AcceleratorBase(name, config, mode) {
  registers.register_b_transport(this, &Accelerator::access_register);
  registers.register_transport_dbg(this, &Accelerator::debug_registers);
}

void Accelerator::access_memory(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay) {
  memory->b_transport(transaction, delay);
}

Accelerator64::Accelerator64(const sc_core::sc_module_name& name, const sim::Config& config, sim::Mode mode)
    : AcceleratorBase(name, config, mode) {
  registers.register_b_transport(this, &Accelerator64::access_register);
  registers.register_transport_dbg(this, &Accelerator64::debug_registers);
}

void Accelerator64::access_memory(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay) {
  memory->b_transport(transaction, delay);
}

}  // namespace nnpa::systemc
