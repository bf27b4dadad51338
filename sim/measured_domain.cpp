// The functions and shapes of the calibration data. docs/timing-accuracy.md describes them.
#include "nnpa/sim/measured_domain.hpp"

namespace nnpa::sim {
namespace {

bool within(std::uint64_t value, std::uint64_t low, std::uint64_t high) {
  return value >= low && value <= high;
}

std::uint64_t padded_cells(const isa::TensorView& tensor) { return tensor.bytes() / 2; }

bool is_measured_stream(const isa::TensorView& tensor, std::uint64_t cell_limit) {
  return within(tensor.dims.e2, 32, 64) && within(tensor.dims.e1, 32, 256) &&
         padded_cells(tensor) < cell_limit;
}

bool is_measured_matmul(const isa::Instruction& instruction) {
  const isa::Parameters& p = instruction.parameters;
  const isa::TensorView& a = instruction.inputs[0];
  const isa::TensorView& b = instruction.inputs[1];
  return b.type == isa::DataType::float16 && !p.transpose_a && !p.transpose_b &&
         p.matmul_op == isa::MatmulOp::add && within(a.dims.e2, 32, 64) && within(b.dims.e1, 32, 128) &&
         b.dims.e2 == b.dims.e1 && padded_cells(a) * isa::round_up(b.dims.e1, isa::kStickCells) < 5'000'000;
}

}  // namespace

bool is_in_measured_domain(const isa::Instruction& instruction, isa::Generation generation) {
  using enum isa::Function;
  const isa::TensorView& input = instruction.inputs[0];
  switch (instruction.function) {
    case add:
    case div: return is_measured_stream(input, 200'000);
    // z16 has only a poor straight-line fit for these two.
    case softmax: return generation == isa::Generation::z17 && is_measured_stream(input, 200'000);
    case matmul: return generation == isa::Generation::z17 && is_measured_matmul(instruction);
    case mul:
    case max:
    case log:
    case exp:
    case sqrt:
    case relu:
    case tanh:
    case sigmoid:
    case gelu: return is_measured_stream(input, 1'000'000);
    default: return false;
  }
}

}  // namespace nnpa::sim
