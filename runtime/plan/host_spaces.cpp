#include "nnpa/runtime/plan/host_spaces.hpp"

#include "nnpa/runtime/graph/hash.hpp"

namespace nnpa::plan {

std::uint64_t space_of(const std::string& name) { return Hash().add(name).value(); }

void assign_host_spaces(Region& region) {
  Schedule& schedule = region.schedule;
  std::vector<std::optional<std::uint64_t>> of_buffer(schedule.buffers.size());
  for (std::size_t i = 0; i < schedule.results.size(); ++i) {
    const Location& result = schedule.results[i];
    if (result.kind == Location::Kind::buffer && !region.result_is_item[i])
      of_buffer[result.index] = space_of(region.result_names[i]);
  }
  const auto assign = [&](StepOperand& operand) {
    if (operand.host.kind == Location::Kind::buffer) {
      operand.host_space = of_buffer[operand.host.index];
    } else if (operand.host.kind == Location::Kind::input) {
      operand.host_space = space_of(region.input_names[operand.host.index]);
    } else if (region.program.is_constant(operand.value)) {
      operand.host_space = region.program.elements(operand.value).identity();
    }
  };
  for (Step& step : schedule.steps) {
    std::ranges::for_each(step.inputs, assign);
    std::ranges::for_each(step.outputs, assign);
    // Only a product reads the whole of a cache.
    if (step.inputs.size() > 1 && region.program.is_state(step.inputs[1].value))
      step.inputs[1].host_space = space_of(region.program[step.inputs[1].value].name);
  }
}

}  // namespace nnpa::plan
