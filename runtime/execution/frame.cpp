#include "nnpa/runtime/execution/frame.hpp"

namespace nnpa::execution {

using plan::Location;
using plan::Step;
using plan::StepOperand;

void Frame::enter(const plan::Region& region, const plan::Scope& scope, std::byte* base, bool rounded) {
  region_ = &region;
  base_ = base;
  inputs_.clear();
  for (const auto& input : scope) inputs_.push_back(&input.second);
  results_.clear();
  spills_.clear();
  rounded_.assign(region.program.value_count(), false);
  for (const passes::ValueId input : region.inputs) rounded_[input] = rounded;
}

void Frame::allocate_results() {
  constexpr std::uint64_t kLeastBytes = 1 << 16;
  for (std::size_t i = 0; i < schedule().results.size(); ++i) {
    const Location& location = schedule().results[i];
    // The item of a sequence takes its simulated address from its buffer's.
    if (location.kind != Location::Kind::buffer || region_->result_is_item[i]) continue;
    const TensorType& type = program().type(program().results()[i]);
    if (type.dtype == DType::string || type.byte_size() < kLeastBytes ||
        type.byte_size() != schedule().buffers[location.index].bytes)
      continue;
    results_.resize(schedule().buffers.size());
    if (!results_[location.index]) results_[location.index] = Tensor(type);
  }
}

Tensor Frame::result(const Location& location, const TensorType& type) const {
  if (results_.empty() || !results_[location.index] || results_[location.index].dtype() != type.dtype)
    return Tensor::borrow(type, address(location)).clone();
  return results_[location.index].reshaped(type.shape);
}

std::byte* Frame::address(const Location& location) const {
  if (location.kind == Location::Kind::buffer) {
    if (!results_.empty() && results_[location.index])
      return const_cast<std::byte*>(results_[location.index].bytes());
    return base_ + region_->schedule.buffers[location.index].offset;
  }
  // Kernels do not write to their inputs.
  return const_cast<std::byte*>(inputs_[location.index]->bytes());
}

std::optional<sim::Address> Frame::host_address(const StepOperand& operand) const {
  if (operand.host_space) return sim::Address{*operand.host_space, 0};
  if (operand.host) return sim::Address::of(address(operand.host));
  return std::nullopt;
}

std::span<sim::Access> Frame::host_accesses(const Step& step, bool runs_on_host) {
  accesses_.clear();
  const auto add = [&](const std::vector<StepOperand>& operands, const std::vector<Tensor>& tensors,
                       bool is_write) {
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (!runs_on_host && (operands[i].tiled || !operands[i].host)) continue;
      if (const auto place = host_address(operands[i]))
        accesses_.push_back({*place, tensors[i].byte_size(), is_write});
    }
  };
  add(step.inputs, step.host_inputs, false);
  add(step.outputs, step.host_outputs, true);
  return accesses_;
}

const Frame::Spill* Frame::spill(passes::ValueId value) const {
  const auto found = spills_.find(value);
  return found != spills_.end() ? &found->second : nullptr;
}

std::size_t Frame::main_output(const Step& step) const {
  const auto used = std::ranges::find_if(
      step.outputs, [&](const StepOperand& output) { return program()[output.value].uses != 0; });
  return used != step.outputs.end() ? used - step.outputs.begin() : 0;
}

std::optional<StepOperand> Frame::surviving(passes::ValueId value, const Step& step) const {
  if (value == passes::kAbsent || program().is_constant(value) || program().is_state(value))
    return StepOperand{.value = value};
  const auto now = static_cast<std::size_t>(&step - schedule().steps.data());
  StepOperand copies = schedule().copies[value];
  for (Location* location : {&copies.host, &copies.tiled}) {
    if (location->kind != Location::Kind::buffer) continue;
    const plan::Buffer& buffer = schedule().buffers[location->index];
    if (buffer.first_step >= now || buffer.last_step < now) *location = {};
  }
  // A tiled copy that the host made would add a rounding, and may not even hold the numbers.
  if (!is_rounded(value)) copies.tiled = {};
  if (!copies.host && !copies.tiled && spill(value) == nullptr) return std::nullopt;
  return copies;
}

Tensor Frame::read(const StepOperand& operand) const {
  if (operand.value == passes::kAbsent) return {};
  if (program().is_constant(operand.value)) return program().elements(operand.value);
  // Its readers find the elements by themselves.
  if (program().is_state(operand.value)) return Tensor::borrow(program().type(operand.value), nullptr);
  if (const Spill* spilled = spill(operand.value)) return spilled->tensor;
  if (operand.host) return Tensor::borrow(program().type(operand.value), address(operand.host));
  Tensor value(program().type(operand.value));
  lowering::read_cells(address(operand.tiled), operand.tiling, value.data<float>(), format_);
  return value;
}

}  // namespace nnpa::execution
