// Fuzzes the instruction. An input is a function code and the start of a parameter block.
#include <algorithm>
#include <cstring>
#include <memory>
#include <new>
#include <vector>

#include "nnpa/sim/simulator.hpp"
#include "target.hpp"

namespace {

using namespace nnpa;

constexpr std::align_val_t kPageAlignment{isa::kPageBytes};

/// Gives each tensor memory of just its size, so that the sanitizer sees any access beyond it.
class OperandMemory {
 public:
  /// False if a tensor is too large to compute quickly.
  bool attach(isa::ParameterBlock& block) {
    block.save_area = allocate(isa::kSaveAreaBytes);
    const auto give = [&](isa::TensorDescriptor& tensor) {
      constexpr std::uint64_t kLargestSide = 256, kLargestBytes = 64 << 10;
      const auto [e4, e3, e2, e1] = tensor.dims;
      const std::uint64_t bytes = isa::TensorView{tensor.layout, tensor.type, tensor.dims}.bytes();
      if (std::max({e4, e3, e2, e1}) > kLargestSide || bytes > kLargestBytes) return false;
      tensor.address = allocate(bytes);
      return true;
    };
    return std::ranges::all_of(block.inputs, give) && std::ranges::all_of(block.outputs, give);
  }

 private:
  struct Free {
    void operator()(void* buffer) const { operator delete(buffer, kPageAlignment); }
  };

  std::uint64_t allocate(std::size_t bytes) {
    void* buffer = buffers_.emplace_back(operator new(bytes, kPageAlignment)).get();
    std::memset(buffer, 0x3E, bytes);
    return reinterpret_cast<std::uintptr_t>(buffer);
  }

  std::vector<std::unique_ptr<void, Free>> buffers_;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // Yielding at once bounds the work of one execution, however large its tensors.
  static sim::Simulator timed(sim::Config::load("z17", {"command.yield_after_blocks=1"}), sim::Mode::timing);
  static sim::Simulator computing(sim::Config::load("z17"), sim::Mode::functional);
  if (size == 0) return 0;
  const auto function = static_cast<isa::Function>(data[0]);
  isa::ParameterBlock block;
  std::copy_n(data + 1, std::min(size - 1, sizeof block), reinterpret_cast<std::uint8_t*>(&block));

  isa::ParameterBlock as_given = block;
  timed.reset();
  timed.execute(function, as_given);

  OperandMemory memory;
  if (!memory.attach(block)) return 0;
  for (const sim::Mode mode : {sim::Mode::functional, sim::Mode::lockstep}) {
    isa::ParameterBlock with_memory = block;
    computing.set_mode(mode);
    computing.reset();
    computing.execute(function, with_memory);
  }
  return 0;
}
