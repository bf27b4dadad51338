// The peripheral, seen only through its sockets. A process elaborates once, so one platform serves all tests.
#include "nnpa/sim/systemc/accelerator.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cstring>

#include "sim/running.hpp"

namespace nnpa::testing {
namespace {

using systemc::Accelerator;

constexpr std::uint64_t kBlockAddress = 0x8008;

struct Bench : sc_core::sc_module {
  Accelerator accelerator{"nnpa", Config::load("z17", {"command.yield_after_blocks=1"})};
  tlm_utils::simple_initiator_socket<Bench> control{"control"};
  tlm_utils::simple_target_socket<Bench> memory{"memory"};
  sc_core::sc_signal<bool> interrupt{"interrupt"};
  std::vector<unsigned char> ram = std::vector<unsigned char>(0x10000);
  sc_core::sc_time page_time;

  explicit Bench(const sc_core::sc_module_name& name) : sc_module(name) {
    memory.register_b_transport(this, &Bench::serve);
    control.bind(accelerator.registers);
    accelerator.memory.bind(memory);
    accelerator.interrupt(interrupt);
  }

  void serve(tlm::tlm_generic_payload& transaction, sc_core::sc_time& /*delay*/) {
    if (transaction.get_address() >= ram.size())
      return transaction.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    unsigned char* inside = &ram[transaction.get_address()];
    unsigned char* outside = transaction.get_data_ptr();
    std::memcpy(transaction.is_read() ? outside : inside, transaction.is_read() ? inside : outside,
                transaction.get_data_length());
    wait(page_time);
    transaction.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  tlm::tlm_response_status access(tlm::tlm_command command, std::uint64_t address, std::uint64_t& value,
                                  unsigned bytes = 8) {
    tlm::tlm_generic_payload transaction;
    transaction.set_command(command);
    transaction.set_address(address);
    transaction.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    transaction.set_data_length(bytes);
    sc_core::sc_time delay;
    control->b_transport(transaction, delay);
    return transaction.get_response_status();
  }
  tlm::tlm_response_status write(std::uint64_t address, std::uint64_t value) {
    return access(tlm::TLM_WRITE_COMMAND, address, value);
  }
  std::uint64_t read(std::uint64_t address) {
    std::uint64_t value = 0;
    EXPECT_EQ(access(tlm::TLM_READ_COMMAND, address, value), tlm::TLM_OK_RESPONSE);
    return value;
  }

  /// Returns how long the accelerator was busy.
  Picoseconds issue(const Instruction& instruction) {
    const isa::ParameterBlock block = isa::encode(instruction);
    std::memcpy(&ram[kBlockAddress], &block, sizeof block);
    const std::uint64_t start = sc_core::sc_time_stamp().value();
    write(Accelerator::kBlockRegister, kBlockAddress);
    write(Accelerator::kFunctionRegister, static_cast<std::uint64_t>(instruction.function));
    EXPECT_EQ(read(Accelerator::kStatusRegister), Accelerator::kBusy);
    EXPECT_EQ(write(Accelerator::kBlockRegister, 0), tlm::TLM_COMMAND_ERROR_RESPONSE);
    sc_core::sc_start();
    EXPECT_TRUE(interrupt.read());
    return static_cast<Picoseconds>(sc_core::sc_time_stamp().value() - start);
  }
};

Bench& bench() {
  static Bench* const instance = [] {
    auto* made = new Bench("bench");
    sc_core::sc_start();
    return made;
  }();
  return *instance;
}

/// Two pages in, at address zero, and two out.
Instruction logarithm(std::uint64_t output_address = 0x2000) {
  Instruction instruction = streamed(Function::log, {2, 1, 32, 64});
  instruction.outputs[0].data = std::bit_cast<std::byte*>(output_address);
  return instruction;
}

TEST(Peripheral, TakesTheModelsTimeOrTheBusesAndReportsARangeViolation) {
  // The cache knows the input by the platform's address, so only the first instruction has to fetch it.
  const Picoseconds warm = time_of(bench().accelerator.simulator().config(), logarithm());
  EXPECT_GT(bench().issue(logarithm()), warm);
  EXPECT_EQ(bench().issue(logarithm()), warm);
  EXPECT_EQ(bench().read(Accelerator::kStatusRegister), 0);
  EXPECT_EQ(bench().read(Accelerator::kFunctionRegister), Accelerator::kRangeViolation | 32);
  std::uint16_t last_cell = 0;
  std::memcpy(&last_cell, &bench().ram[0x3FFE], sizeof last_cell);
  EXPECT_TRUE(isa::is_ninf(last_cell));
  sc_core::sc_start();
  EXPECT_FALSE(bench().interrupt.read());

  // The parameter block straddles two pages.
  bench().page_time = sc_core::sc_time(10, sc_core::SC_US);
  EXPECT_EQ(bench().issue(logarithm()), 6 * 10'000'000);
  bench().page_time = sc_core::SC_ZERO_TIME;
}

TEST(Peripheral, AnswersTheQuery) {
  bench().issue({Function::query});
  isa::QueryBlock query;
  std::memcpy(static_cast<void*>(&query), &bench().ram[kBlockAddress], sizeof query);
  EXPECT_TRUE(query.functions.contains(Function::gelu));
}

TEST(Peripheral, ReportsRejectionsAndBusErrors) {
  bench().issue(logarithm(0x2001));
  EXPECT_EQ(bench().read(Accelerator::kStatusRegister), 1);
  EXPECT_EQ(bench().read(Accelerator::kFunctionRegister) >> Accelerator::kResponseShift, 0x14);

  bench().issue(logarithm(0xF000));
  EXPECT_EQ(bench().read(Accelerator::kStatusRegister) >> Accelerator::kExceptionShift,
            static_cast<int>(isa::DataException::address));
  EXPECT_EQ(bench().accelerator.last_error(), "the platform's memory refused an access to output 1");

  std::uint64_t value = 0;
  EXPECT_EQ(bench().write(0x18, 0), tlm::TLM_ADDRESS_ERROR_RESPONSE);
  EXPECT_EQ(bench().write(Accelerator::kStatusRegister, 0), tlm::TLM_COMMAND_ERROR_RESPONSE);
  EXPECT_EQ(bench().access(tlm::TLM_READ_COMMAND, 0, value, 4), tlm::TLM_BURST_ERROR_RESPONSE);
}

}  // namespace
}  // namespace nnpa::testing
