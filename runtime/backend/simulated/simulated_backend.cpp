#include "nnpa/runtime/backend/simulated/simulated_backend.hpp"

#include <fmt/core.h>

#include "nnpa/firmware/isa/functions.hpp"
#include "nnpa/traces/log/log.hpp"

namespace nnpa::backend {
namespace {

std::string describe_tensors(std::span<const isa::TensorView> tensors) {
  std::string list;
  for (const isa::TensorView& tensor : tensors) {
    const isa::Dims& dims = tensor.dims;
    if (dims.e1 != 0) list += fmt::format(" {}x{}x{}x{}", dims.e4, dims.e3, dims.e2, dims.e1);
  }
  return list;
}

void log_instruction(Picoseconds time, const isa::Instruction& instruction, std::string_view remark) {
  log::write(log::Level::trace,
             fmt::format("instruction at {:.3f} us: {}{} ->{}{}", traces::to_seconds(time) * 1e6,
                         isa::function_name(instruction.function), describe_tensors(instruction.inputs),
                         describe_tensors(instruction.outputs), remark));
}

}  // namespace

bool SimulatedBackend::logs_instructions() const {
  return use_ == Use::execution && log::enabled(log::Level::trace);
}

isa::Completion SimulatedBackend::execute(isa::Function function, isa::ParameterBlock& block) {
  if (function == isa::Function::query || !logs_instructions()) return simulator_.execute(function, block);
  const Picoseconds start = simulator_.now();
  isa::Completion completion = simulator_.execute(function, block);
  log_instruction(start, isa::decode(function, block),
                  completion.condition == isa::ConditionCode::partial ? ", to be continued"
                  : completion.range_violation                        ? ", range violation"
                                                                      : "");
  return completion;
}

isa::Completion SimulatedBackend::execute_side_by_side(std::span<const isa::Instruction> instructions) {
  if (logs_instructions()) {
    for (const isa::Instruction& instruction : instructions)
      log_instruction(simulator_.now(), instruction, ", side by side");
  }
  return simulator_.execute_side_by_side(instructions);
}

Elapsed SimulatedBackend::elapsed() const {
  const sim::Totals& totals = simulator_.totals();
  return {totals.device, totals.layout, totals.host};
}

}  // namespace nnpa::backend
