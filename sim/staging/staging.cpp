// Lays the copies out in one buffer, and maps them to the guest's addresses while they are in use.
#include "nnpa/sim/staging/staging.hpp"

#include <array>
#include <bit>
#include <new>

#include "nnpa/firmware/isa/functions.hpp"
#include "nnpa/firmware/validate.hpp"
#include "nnpa/sim/settings/settings.hpp"

namespace nnpa::sim {
namespace {

constexpr std::array<std::string_view, 3> kInputNames{"input 1", "input 2", "input 3"};
constexpr std::array<std::string_view, 2> kOutputNames{"output 1", "output 2"};

class GuestMapping {
 public:
  GuestMapping(Simulator& simulator, std::span<const StagedOperand> operands)
      : simulator_(simulator), operands_(operands) {
    for (const StagedOperand& operand : operands_)
      simulator_.map_memory(operand.copy.data, operand.copy.bytes(), {.offset = operand.guest_address});
  }
  GuestMapping(const GuestMapping&) = delete;
  GuestMapping& operator=(const GuestMapping&) = delete;
  ~GuestMapping() {
    for (const StagedOperand& operand : operands_) simulator_.unmap_memory(operand.copy.data);
  }

 private:
  Simulator& simulator_;
  std::span<const StagedOperand> operands_;
};

}  // namespace

isa::Completion validate_guest_block(const Config& config, isa::Function function,
                                     const isa::ParameterBlock& block) {
  const Settings& settings = config.settings();
  return firmware::validate(isa::decode(function, block), isa::block_format(block),
                            firmware::capabilities(settings.generation, settings.extensions),
                            firmware::Access::addresses_only);
}

void Staging::stage(isa::Function function, const isa::ParameterBlock& block) {
  on_copies_ = isa::decode(function, block);
  const isa::FunctionInfo& info = *isa::find_function(function);
  const std::span inputs = std::span(on_copies_.inputs).first(info.inputs);
  const std::span outputs = std::span(on_copies_.outputs).first(info.outputs);
  const auto room = [](const isa::TensorView& view) { return isa::round_up(view.bytes(), isa::kPageBytes); };

  std::uint64_t bytes = isa::kSaveAreaBytes;
  for (const isa::TensorView& tensor : inputs) bytes += room(tensor);
  for (const isa::TensorView& tensor : outputs) bytes += room(tensor);
  if (bytes > capacity_) {
    memory_.reset();
    memory_.reset(static_cast<std::byte*>(std::aligned_alloc(isa::kPageBytes, bytes)));
    capacity_ = memory_ ? bytes : 0;
    if (!memory_) throw std::bad_alloc();
  }

  on_copies_.save_area = memory_.get();
  std::byte* next = memory_.get() + isa::kSaveAreaBytes;
  const auto place = [&](std::string_view name, isa::TensorView& tensor) {
    const auto guest_address = std::bit_cast<std::uint64_t>(tensor.data);
    tensor.data = next;
    next += room(tensor);
    operands_.push_back({name, guest_address, tensor});
  };
  operands_.clear();
  inputs_ = inputs.size();
  for (std::size_t i = 0; i < inputs.size(); ++i) place(kInputNames[i], inputs[i]);
  for (std::size_t i = 0; i < outputs.size(); ++i) place(kOutputNames[i], outputs[i]);
}

isa::Completion Staging::execute(Simulator& simulator) const {
  const GuestMapping mapping(simulator, operands_);
  return simulator.execute_side_by_side({&on_copies_, 1});
}

}  // namespace nnpa::sim
