// Sends a step to its function's family.
#include "nnpa/sim/datapath/datapath.hpp"

#include "nnpa/sim/datapath/functions.hpp"

namespace nnpa::datapath {
namespace {

bool run_step(const ComputeStep& step, Carry carry) {
  using enum isa::Function;
  switch (step.instruction->function) {
    case query: return false;
    case add:
    case sub:
    case mul:
    case div:
    case min:
    case max: return run_binary(step);
    case log:
    case exp:
    case sqrt:
    case tanh:
    case sigmoid:
    case gelu: return run_table(step);
    case invsqrt: return run_invsqrt(step);
    case relu: return run_relu(step);
    case batchnorm: return run_batchnorm(step);
    case layernorm: return run_layernorm(step);
    case lstmact: return run_lstm(step);
    case gruact: return run_gru(step);
    case transform: return run_transform(step);
    case softmax: return run_softmax(step, carry);
    case moments: return run_moments(step, carry);
    case norm: return run_norm(step, carry);
    case reduce: return run_reduce(step, carry);
    case maxpool2d:
    case avgpool2d: return run_pooling(step, carry);
    case convolution: return run_convolution(step, carry);
    case matmul:
    case matmul_bcast23:
    case matmul_bcast1: return run_matmul(step, carry);
  }
  return false;
}

/// An operand that the function lacks may describe anything; its block is never read.
Block operand_block(const isa::TensorView& tensor) {
  return tensor.data != nullptr ? Block::whole(tensor) : Block{};
}

}  // namespace

bool execute(const isa::Instruction& instruction, const isa::Extensions& extensions) {
  const auto& inputs = instruction.inputs;
  const auto& outputs = instruction.outputs;
  return compute({&instruction,
                  extensions,
                  {operand_block(inputs[0]), operand_block(inputs[1]), operand_block(inputs[2])},
                  {operand_block(outputs[0]), operand_block(outputs[1])}});
}

bool compute(const ComputeStep& step) { return run_step(step, {}); }

std::uint64_t state_bytes(const ComputeStep& step) {
  const isa::Dims& box = step.outputs[0].dims;
  const std::uint64_t rows = std::uint64_t{box.e4} * box.e3 * box.e2;
  using enum isa::Function;
  switch (step.instruction->function) {
    case softmax:
    case moments:
    case norm:
    case reduce: return rows * kRowStateBytes;
    default: return rows * isa::round_up(box.e1, isa::kStickCells) * sizeof(float);
  }
}

bool accumulate(const ComputeStep& step, std::byte* state, Phase phase) {
  return run_step(step, {phase == Phase::first ? nullptr : state, state, phase == Phase::second_pass});
}

bool finish(const ComputeStep& step, const std::byte* state) { return run_step(step, {.from = state}); }

}  // namespace nnpa::datapath
