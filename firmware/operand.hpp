// Names for the tensors of an instruction.
#pragma once

#include <cstddef>
#include <cstdint>

#include "nnpa/firmware/isa/instruction.hpp"

namespace nnpa::firmware {

enum class Operand : std::uint8_t { input1, input2, input3, output1, output2 };

/// Operands also serve as indices: the inputs, then the outputs.
inline constexpr std::size_t kInputs = 3;
inline constexpr std::size_t kOperands = 5;

inline const isa::TensorView& tensor_of(const isa::Instruction& instruction, std::size_t operand) {
  return operand < kInputs ? instruction.inputs[operand] : instruction.outputs[operand - kInputs];
}

}  // namespace nnpa::firmware
