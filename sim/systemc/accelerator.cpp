// Registers and bus transfers around a Simulator, which runs in a SystemC context of its own.
#include "nnpa/sim/systemc/accelerator.hpp"

#include <algorithm>
#include <cstring>

#include "nnpa/sim/staging/staging.hpp"

namespace nnpa::systemc {
namespace {

isa::Completion bad_address(std::string_view what) {
  return {.condition = isa::ConditionCode::rejected,
          .exception = isa::DataException::address,
          .detail = "the platform's memory refused an access to " + std::string(what)};
}

}  // namespace

// The platform's own processor model pays for the library call.
Accelerator::Accelerator(const sc_core::sc_module_name& name, const sim::Config& config, sim::Mode mode)
    : sc_module(name), simulator_(config.with({"command.call_ns=0"}), mode) {
  registers.register_b_transport(this, &Accelerator::access);
  SC_THREAD(serve);
  // The datapath runs on this thread, and SystemC's default stack is small.
  set_stack_size(8 << 20);
  SC_METHOD(drive_interrupt);
  sensitive << interrupt_changed_;
}

void Accelerator::access(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay) {
  const std::uint64_t address = transaction.get_address();
  if (address != kBlockRegister && address != kFunctionRegister && address != kStatusRegister) {
    return transaction.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }
  std::uint64_t& value =
      address == kBlockRegister ? block_ : (address == kFunctionRegister ? function_ : status_);
  if (transaction.get_data_length() != sizeof value)
    return transaction.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
  if (transaction.get_byte_enable_ptr() != nullptr)
    return transaction.set_response_status(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);

  if (transaction.is_read()) {
    std::memcpy(transaction.get_data_ptr(), &value, sizeof value);
    if (address == kStatusRegister && is_raised_) {
      is_raised_ = false;
      interrupt_changed_.notify(sc_core::SC_ZERO_TIME);
    }
  } else if (transaction.is_write()) {
    if (address == kStatusRegister || (status_ & kBusy) != 0)
      return transaction.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
    std::memcpy(&value, transaction.get_data_ptr(), sizeof value);
    if (address == kFunctionRegister) {
      status_ = kBusy;
      is_raised_ = false;
      interrupt_changed_.notify(sc_core::SC_ZERO_TIME);
      started_.notify(delay);
    }
  }
  transaction.set_response_status(tlm::TLM_OK_RESPONSE);
}

void Accelerator::drive_interrupt() { interrupt.write(is_raised_); }

void Accelerator::serve() {
  while (true) {
    wait(started_);
    sc_core::sc_time modelled_end = sc_core::sc_time_stamp();
    const sim::Picoseconds clock = simulator_.now();
    bus_delay_ = sc_core::SC_ZERO_TIME;
    function_ &= 0xFF;
    const isa::Completion completion = execute(static_cast<isa::Function>(function_));

    modelled_end += sc_core::sc_time(static_cast<double>(simulator_.now() - clock), sc_core::SC_PS);
    wait(std::max(modelled_end, sc_core::sc_time_stamp() + bus_delay_) - sc_core::sc_time_stamp());
    function_ |= static_cast<std::uint64_t>(completion.response) << kResponseShift;
    if (completion.range_violation) function_ |= kRangeViolation;
    status_ = static_cast<std::uint64_t>(completion.condition) |
              static_cast<std::uint64_t>(completion.exception) << kExceptionShift;
    last_error_ = completion.detail;
    is_raised_ = true;
    interrupt_changed_.notify(sc_core::SC_ZERO_TIME);
  }
}

isa::Completion Accelerator::execute(isa::Function function) {
  isa::ParameterBlock block;
  const std::span bytes = std::as_writable_bytes(std::span(&block, 1));
  if (function == isa::Function::query) {
    const isa::Completion completion = simulator_.execute(function, block);
    return transfer(tlm::TLM_WRITE_COMMAND, block_, bytes.first(sizeof(isa::QueryBlock)))
               ? completion
               : bad_address("the query block");
  }
  if (!transfer(tlm::TLM_READ_COMMAND, block_, bytes)) return bad_address("the parameter block");

  isa::Completion verdict = sim::validate_guest_block(simulator_.config(), function, block);
  if (verdict.condition == isa::ConditionCode::rejected) return verdict;
  if (simulator_.mode() == sim::Mode::timing) {
    const isa::Instruction instruction = isa::decode(function, block);
    return simulator_.execute_side_by_side({&instruction, 1});
  }

  sim::Staging staging;
  staging.stage(function, block);
  for (const sim::StagedOperand& input : staging.inputs()) {
    if (!transfer(tlm::TLM_READ_COMMAND, input.guest_address, input.bytes())) return bad_address(input.name);
  }
  for (const sim::StagedOperand& output : staging.outputs()) std::ranges::fill(output.bytes(), std::byte{});
  isa::Completion completion = staging.execute(simulator_);
  for (const sim::StagedOperand& output : staging.outputs()) {
    if (!transfer(tlm::TLM_WRITE_COMMAND, output.guest_address, output.bytes()))
      return bad_address(output.name);
  }
  return completion;
}

/// No transaction crosses a page boundary.
bool Accelerator::transfer(tlm::tlm_command command, std::uint64_t address, std::span<std::byte> data) {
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
    memory->b_transport(transaction, bus_delay_);
    if (!transaction.is_response_ok()) return false;
    address += bytes;
    data = data.subspan(bytes);
  }
  return true;
}

}  // namespace nnpa::systemc
