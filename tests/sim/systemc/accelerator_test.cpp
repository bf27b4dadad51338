// The peripheral, seen only through its sockets. A process elaborates once, so one platform serves all tests.
#include "nnpa/sim/systemc/accelerator.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cstring>
#include <tuple>

#include "sim/running.hpp"

namespace nnpa::testing {
namespace {

using systemc::Accelerator;
using systemc::Accelerator64;

constexpr std::uint64_t kBlockAddress = 0x8008;
constexpr std::uint64_t kLastCellAddress = 0x3FFE;

/// A transaction that carries `data`.
struct Access : tlm::tlm_generic_payload {
  Access(tlm::tlm_command command, std::uint64_t address, void* data, unsigned bytes) {
    set_command(command);
    set_address(address);
    set_data_ptr(static_cast<unsigned char*>(data));
    set_data_length(bytes);
  }
};

template <typename Module, unsigned BusWidth>
struct Bench : sc_core::sc_module {
  Module accelerator{"nnpa", Config::load("z17", {"command.yield_after_blocks=1"})};
  tlm_utils::simple_initiator_socket<Bench, BusWidth> control{"control"};
  tlm_utils::simple_target_socket<Bench, BusWidth> memory{"memory"};
  sc_core::sc_signal<bool> interrupt{"interrupt"};
  std::vector<unsigned char> ram = std::vector<unsigned char>(0x10000);
  /// The memory waits for the one, and annotates the other.
  sc_core::sc_time page_time, page_delay;
  sc_core::sc_time first_store;

  explicit Bench(const sc_core::sc_module_name& name) : sc_module(name) {
    memory.register_b_transport(this, &Bench::serve);
    control.bind(accelerator.registers);
    accelerator.memory.bind(memory);
    accelerator.interrupt(interrupt);
  }

  void serve(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay) {
    if (transaction.get_address() >= ram.size())
      return transaction.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    if (transaction.is_write()) first_store = std::min(first_store, sc_core::sc_time_stamp());
    unsigned char* inside = &ram[transaction.get_address()];
    unsigned char* outside = transaction.get_data_ptr();
    std::memcpy(transaction.is_read() ? outside : inside, transaction.is_read() ? inside : outside,
                transaction.get_data_length());
    wait(page_time);
    delay += page_delay;
    transaction.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  tlm::tlm_response_status send(tlm::tlm_generic_payload& transaction) {
    sc_core::sc_time delay;
    control->b_transport(transaction, delay);
    return transaction.get_response_status();
  }
  template <typename Word = std::uint64_t>
  tlm::tlm_response_status write(std::uint64_t address, std::type_identity_t<Word> value) {
    Access transaction(tlm::TLM_WRITE_COMMAND, address, &value, sizeof value);
    return send(transaction);
  }
  template <typename Word = std::uint64_t>
  Word read(std::uint64_t address) {
    Word value = 0;
    Access transaction(tlm::TLM_READ_COMMAND, address, &value, sizeof value);
    EXPECT_EQ(send(transaction), tlm::TLM_OK_RESPONSE);
    return value;
  }
  unsigned debug(tlm::tlm_command command, std::uint64_t address, void* data, unsigned bytes) {
    Access transaction(command, address, data, bytes);
    return control->transport_dbg(transaction);
  }
  std::uint16_t last_cell() const {
    std::uint16_t cell = 0;
    std::memcpy(&cell, &ram[kLastCellAddress], sizeof cell);
    return cell;
  }

  /// Clears the memory, and puts the instruction's parameter block there.
  void load(const Instruction& instruction) {
    const isa::ParameterBlock block = isa::encode(instruction);
    std::ranges::fill(ram, 0);
    std::memcpy(&ram[kBlockAddress], &block, sizeof block);
    first_store = sc_core::sc_max_time();
  }
  void start(const Instruction& instruction) {
    load(instruction);
    write(Module::kBlockRegister, kBlockAddress);
    write(Module::kFunctionRegister, static_cast<std::uint64_t>(instruction.function));
    EXPECT_EQ(read(Module::kStatusRegister), Module::kBusy);
    EXPECT_EQ(write(Module::kBlockRegister, 0), tlm::TLM_COMMAND_ERROR_RESPONSE);
  }
  /// Returns how long the accelerator was busy.
  Picoseconds issue(const Instruction& instruction) {
    const std::uint64_t before = sc_core::sc_time_stamp().value();
    start(instruction);
    sc_core::sc_start();
    EXPECT_TRUE(interrupt.read());
    return static_cast<Picoseconds>(sc_core::sc_time_stamp().value() - before);
  }
};

using NarrowBench = Bench<Accelerator, 32>;
using WideBench = Bench<Accelerator64, 64>;

const std::tuple<NarrowBench*, WideBench*>& benches() {
  static const auto instances = [] {
    const std::tuple made{new NarrowBench("narrow"), new WideBench("wide")};
    sc_core::sc_start();
    return made;
  }();
  return instances;
}

template <typename BenchType>
struct Peripheral : ::testing::Test {
  BenchType& bench = *std::get<BenchType*>(benches());

  void TearDown() override { bench.page_time = bench.page_delay = sc_core::SC_ZERO_TIME; }
};

using BenchTypes = ::testing::Types<NarrowBench, WideBench>;
TYPED_TEST_SUITE(Peripheral, BenchTypes, );

/// Two pages in, at address zero, and two out. The inputs are zero, so every result is NINF.
Instruction logarithm(std::uint64_t output_address = 0x2000) {
  Instruction instruction = streamed(Function::log, {2, 1, 32, 64});
  instruction.outputs[0].data = std::bit_cast<std::byte*>(output_address);
  return instruction;
}

TYPED_TEST(Peripheral, TakesTheModelsTimeOrTheBusesAndReportsARangeViolation) {
  auto& bench = this->bench;
  // The cache knows the input by the platform's address, so only the first instruction has to fetch it.
  bench.accelerator.simulator().empty_cache();
  const Picoseconds warm = time_of(bench.accelerator.simulator().config(), logarithm());
  EXPECT_GT(bench.issue(logarithm()), warm);
  EXPECT_EQ(bench.issue(logarithm()), warm);
  EXPECT_EQ(bench.read(Accelerator::kStatusRegister), 0);
  EXPECT_EQ(bench.read(Accelerator::kFunctionRegister), Accelerator::kRangeViolation | 32);
  EXPECT_TRUE(isa::is_ninf(bench.last_cell()));
  sc_core::sc_start();
  EXPECT_FALSE(bench.interrupt.read());

  // The parameter block straddles two pages, so four are read and two written.
  for (sc_core::sc_time* cost : {&bench.page_time, &bench.page_delay}) {
    *cost = sc_core::sc_time(10, sc_core::SC_US);
    EXPECT_EQ(bench.issue(logarithm()), 6 * 10'000'000);
    EXPECT_EQ(sc_core::sc_time_stamp() - bench.first_store, 2 * *cost);
    *cost = sc_core::sc_time(1, sc_core::SC_NS);
    EXPECT_EQ(bench.issue(logarithm()), warm + 2 * 1'000);
    *cost = sc_core::SC_ZERO_TIME;
  }
}

TYPED_TEST(Peripheral, StoresNothingUntilTheInstructionEnds) {
  auto& bench = this->bench;
  bench.issue(logarithm());
  const Picoseconds warm = bench.issue(logarithm());
  bench.start(logarithm());
  sc_core::sc_start(static_cast<double>(warm - 1), sc_core::SC_PS);
  EXPECT_EQ(bench.last_cell(), 0);
  EXPECT_EQ(bench.read(Accelerator::kStatusRegister), Accelerator::kBusy);
  sc_core::sc_start();
  EXPECT_TRUE(isa::is_ninf(bench.last_cell()));
  EXPECT_EQ(bench.first_store, sc_core::sc_time_stamp());
}

TYPED_TEST(Peripheral, AnswersTheQuery) {
  auto& bench = this->bench;
  bench.issue({Function::query});
  isa::QueryBlock query;
  std::memcpy(static_cast<void*>(&query), &bench.ram[kBlockAddress], sizeof query);
  EXPECT_TRUE(query.functions.contains(Function::gelu));
  EXPECT_EQ(bench.first_store, sc_core::sc_time_stamp());
}

TYPED_TEST(Peripheral, ReportsRejectionsAndBusErrors) {
  auto& bench = this->bench;
  bench.issue(logarithm(0x2001));
  EXPECT_EQ(bench.read(Accelerator::kStatusRegister), 1);
  EXPECT_EQ(bench.read(Accelerator::kFunctionRegister) >> Accelerator::kResponseShift, 0x14);

  bench.issue(logarithm(0xF000));
  EXPECT_EQ(bench.read(Accelerator::kStatusRegister) >> Accelerator::kExceptionShift,
            static_cast<int>(isa::DataException::address));
  EXPECT_EQ(bench.accelerator.last_error(), "the platform's memory refused an access to output 1");
}

TYPED_TEST(Peripheral, ADriverMayUseFourBytesAtATimeInEitherOrder) {
  using Half = std::uint32_t;
  constexpr std::uint64_t kLower = std::endian::native == std::endian::little ? 0 : 4;
  constexpr std::uint64_t kUpper = 4 - kLower;
  auto& bench = this->bench;
  for (const auto& order : {std::array{kLower, kUpper}, std::array{kUpper, kLower}}) {
    const auto write_halves = [&](std::uint64_t address, std::uint64_t value) {
      for (const std::uint64_t half : order) {
        EXPECT_EQ(bench.template write<Half>(address + half, half == kLower ? value : value >> 32),
                  tlm::TLM_OK_RESPONSE);
      }
    };
    write_halves(Accelerator::kBlockRegister, 0x1122334455667788);
    EXPECT_EQ(bench.read(Accelerator::kBlockRegister), 0x1122334455667788);
    bench.load(logarithm());
    write_halves(Accelerator::kBlockRegister, kBlockAddress);
    write_halves(Accelerator::kFunctionRegister, 32);
    EXPECT_EQ(bench.read(Accelerator::kFunctionRegister), 32);
    sc_core::sc_start();
    EXPECT_TRUE(isa::is_ninf(bench.last_cell()));
    EXPECT_EQ(bench.template read<Half>(Accelerator::kFunctionRegister + kUpper), 1U << (39 - 32));

    for (const std::uint64_t half : {kUpper, kLower}) {
      EXPECT_EQ(bench.template read<Half>(Accelerator::kStatusRegister + half), 0);
      sc_core::sc_start();
      EXPECT_EQ(bench.interrupt.read(), half == kUpper);
    }
  }
}

TYPED_TEST(Peripheral, RefusesAccessesThatAreNoRegistersOrHalves) {
  auto& bench = this->bench;
  bench.write(Accelerator::kBlockRegister, 7);
  std::array<std::uint64_t, 2> data{};
  const auto response = [&](std::uint64_t address, unsigned bytes, unsigned streaming_width) {
    Access transaction(tlm::TLM_WRITE_COMMAND, address, data.data(), bytes);
    transaction.set_streaming_width(streaming_width);
    return bench.send(transaction);
  };
  EXPECT_EQ(response(0x18, 4, 4), tlm::TLM_ADDRESS_ERROR_RESPONSE);
  EXPECT_EQ(response(4, 8, 8), tlm::TLM_ADDRESS_ERROR_RESPONSE);
  EXPECT_EQ(response(2, 4, 4), tlm::TLM_ADDRESS_ERROR_RESPONSE);
  for (const unsigned bytes : {0, 1, 2, 16})
    EXPECT_EQ(response(0, bytes, bytes), tlm::TLM_BURST_ERROR_RESPONSE);
  EXPECT_EQ(response(0, 8, 4), tlm::TLM_BURST_ERROR_RESPONSE);
  EXPECT_EQ(response(0, 4, 1), tlm::TLM_BURST_ERROR_RESPONSE);
  EXPECT_EQ(response(Accelerator::kStatusRegister, 8, 8), tlm::TLM_COMMAND_ERROR_RESPONSE);
  EXPECT_EQ(response(Accelerator::kStatusRegister + 4, 4, 4), tlm::TLM_COMMAND_ERROR_RESPONSE);
  Access masked(tlm::TLM_WRITE_COMMAND, 0, data.data(), 8);
  unsigned char enable = TLM_BYTE_DISABLED;
  masked.set_byte_enable_ptr(&enable);
  masked.set_byte_enable_length(1);
  EXPECT_EQ(bench.send(masked), tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
  EXPECT_EQ(bench.read(Accelerator::kBlockRegister), 7);

  for (const unsigned streaming_width : {0, 8, 64})
    EXPECT_EQ(response(0, 8, streaming_width), tlm::TLM_OK_RESPONSE);
}

TYPED_TEST(Peripheral, ADebuggerSeesTheRegistersAndDisturbsNothing) {
  using Words = std::array<std::uint64_t, 4>;
  auto& bench = this->bench;
  bench.start(logarithm());
  Words words{};
  EXPECT_EQ(bench.debug(tlm::TLM_WRITE_COMMAND, 0, words.data(), sizeof words), 0);
  EXPECT_EQ(bench.debug(tlm::TLM_READ_COMMAND, 0, words.data(), sizeof words), 24);
  EXPECT_EQ(words, (Words{kBlockAddress, 32, Accelerator::kBusy, 0}));
  sc_core::sc_start();

  words = {5, 33, 1, 1};
  EXPECT_EQ(bench.debug(tlm::TLM_WRITE_COMMAND, 0, words.data(), sizeof words), 16);
  EXPECT_EQ(bench.debug(tlm::TLM_READ_COMMAND, 0, words.data(), 24), 24);
  EXPECT_EQ(words, (Words{5, 33, 0, 1}));
  EXPECT_EQ(bench.debug(tlm::TLM_READ_COMMAND, 21, words.data(), 8), 3);
  EXPECT_EQ(bench.debug(tlm::TLM_READ_COMMAND, ~std::uint64_t{0}, words.data(), 8), 0);
  EXPECT_EQ(bench.debug(tlm::TLM_IGNORE_COMMAND, 0, words.data(), 8), 0);
  const auto before = sc_core::sc_time_stamp().value();
  sc_core::sc_start();
  EXPECT_EQ(sc_core::sc_time_stamp().value(), before);
  EXPECT_TRUE(bench.interrupt.read());
}

}  // namespace
}  // namespace nnpa::testing
