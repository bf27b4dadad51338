// A small virtual platform: a processor, a memory and the accelerator. The processor issues one matmul.
#include <bit>
#include <cstring>
#include <iostream>
#include <vector>

#include "nnpa/firmware/isa/instruction.hpp"
#include "nnpa/sim/systemc/accelerator.hpp"

namespace isa = nnpa::isa;
using nnpa::systemc::Accelerator;

struct Ram : sc_core::sc_module {
  tlm_utils::simple_target_socket<Ram> socket{"socket"};
  std::vector<unsigned char> bytes = std::vector<unsigned char>(1 << 20);

  explicit Ram(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_b_transport(this, &Ram::access);
  }

  void access(tlm::tlm_generic_payload& transaction, sc_core::sc_time& delay) {
    const std::uint64_t address = transaction.get_address();
    const std::uint64_t length = transaction.get_data_length();
    if (address > bytes.size() || length > bytes.size() - address) {
      return transaction.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }
    if (transaction.is_read()) std::memcpy(transaction.get_data_ptr(), &bytes[address], length);
    if (transaction.is_write()) std::memcpy(&bytes[address], transaction.get_data_ptr(), length);
    delay += sc_core::sc_time(20, sc_core::SC_NS);
    transaction.set_response_status(tlm::TLM_OK_RESPONSE);
  }
};

struct Processor : sc_core::sc_module {
  tlm_utils::simple_initiator_socket<Processor> socket{"socket"};
  sc_core::sc_in<bool> interrupt{"interrupt"};
  Ram& ram;
  bool succeeded = false;

#if SC_VERSION_MAJOR < 3  // SystemC 3 deprecates this macro.
  SC_HAS_PROCESS(Processor);
#endif
  Processor(const sc_core::sc_module_name& name, Ram& memory) : sc_module(name), ram(memory) {
    SC_THREAD(run);
  }

  std::uint64_t access(tlm::tlm_command command, std::uint64_t address, std::uint64_t value = 0) {
    tlm::tlm_generic_payload transaction;
    transaction.set_command(command);
    transaction.set_address(address);
    transaction.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    transaction.set_data_length(sizeof value);
    transaction.set_streaming_width(sizeof value);
    sc_core::sc_time delay;
    socket->b_transport(transaction, delay);
    return value;
  }

  unsigned char* cell(const isa::TensorView& matrix, std::uint32_t index) {
    const std::uint64_t offset = matrix.offset(0, 0, index / matrix.dims.e1, index % matrix.dims.e1);
    return &ram.bytes[std::bit_cast<std::uint64_t>(matrix.data) + offset];
  }

  /// A descriptor holds the platform's address, not the host's.
  isa::TensorView place(std::uint64_t address, std::uint32_t rows, std::uint32_t columns,
                        const std::vector<float>& values) {
    const isa::TensorView matrix{.dims = {1, 1, rows, columns}, .data = std::bit_cast<std::byte*>(address)};
    for (std::uint32_t i = 0; i < values.size(); ++i) {
      const std::uint16_t bits = isa::to_dlfloat16(values[i]);
      std::memcpy(cell(matrix, i), &bits, sizeof bits);
    }
    return matrix;
  }

  void run() {
    const isa::Instruction matmul{
        .function = isa::Function::matmul,
        .inputs = {place(0x1000, 2, 3, {1, 2, 3, 4, 5, 6}), place(0x2000, 3, 2, {1, 0, 0, 1, 1, 1}),
                   place(0x3000, 1, 2, {10, 20})},
        .outputs = {place(0x4000, 2, 2, {})}};
    const isa::ParameterBlock block = isa::encode(matmul);
    std::memcpy(&ram.bytes[0x8000], &block, sizeof block);

    access(tlm::TLM_WRITE_COMMAND, Accelerator::kBlockRegister, 0x8000);
    access(tlm::TLM_WRITE_COMMAND, Accelerator::kFunctionRegister,
           static_cast<std::uint64_t>(matmul.function));
    wait(interrupt.posedge_event());
    succeeded = access(tlm::TLM_READ_COMMAND, Accelerator::kStatusRegister) == 0;

    std::cout << "A B + C =";
    for (std::uint32_t i = 0; i < 4; ++i) {
      std::uint16_t bits = 0;
      std::memcpy(&bits, cell(matmul.outputs[0], i), sizeof bits);
      std::cout << ' ' << isa::from_dlfloat16(bits);
    }
    std::cout << " after " << sc_core::sc_time_stamp() << '\n';
  }
};

int sc_main(int /*argc*/, char** /*argv*/) {
  Ram ram("ram");
  Processor processor("processor", ram);
  Accelerator accelerator("nnpa", nnpa::sim::Config::load("z17"));
  sc_core::sc_signal<bool> interrupt("interrupt");

  processor.socket.bind(accelerator.registers);
  accelerator.memory.bind(ram.socket);
  accelerator.interrupt(interrupt);
  processor.interrupt(interrupt);
  sc_core::sc_start();
  return processor.succeeded ? 0 : 1;
}
