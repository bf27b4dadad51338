// Shapes and parameters for each family of functions.
#include "sim/random_instructions.hpp"

#include <cstring>
#include <utility>

namespace nnpa::testing {
namespace {

Instruction random_matmul(Function function, Dice& dice, bool large) {
  const Dims size{dice.roll(3), dice.roll(large ? 300 : 70), dice.roll(large ? 700 : 140),
                  dice.roll(large ? 300 : 140)};
  Instruction instruction = matmul(size.e4, size.e3, size.e2, size.e1, function);
  isa::Parameters& p = instruction.parameters;
  if (dice.one_in(4)) p.matmul_op = static_cast<isa::MatmulOp>(dice.roll(6));
  if (dice.one_in(3)) {
    instruction = quantized(instruction, dice.one_in(2) ? DataType::int8 : DataType::float16);
    p.rec_scale_a = isa::to_dlfloat16(30);
    p.offset_a = isa::to_dlfloat16(3);
    if (p.matmul_op == isa::MatmulOp::add && dice.one_in(3)) instruction.outputs[0].type = DataType::int32;
    return instruction;
  }
  p.transpose_a = dice.one_in(3);
  p.transpose_b = dice.one_in(3);
  if (p.transpose_a) std::swap(instruction.inputs[0].dims.e2, instruction.inputs[0].dims.e1);
  if (p.transpose_b) std::swap(instruction.inputs[1].dims.e2, instruction.inputs[1].dims.e1);
  return instruction;
}

Instruction random_window(Function function, Dice& dice, bool large) {
  const bool is_convolution = function == Function::convolution;
  const bool is_deep = large && is_convolution && dice.one_in(2);
  const std::uint32_t side = large && !is_deep ? 48 : 12;
  const Dims input{dice.roll(2), dice.roll(side), dice.roll(side), dice.roll(is_deep ? 600 : 100)};
  const std::uint32_t taps = large && !is_convolution ? 30 : 5;
  Window window{dice.roll(taps), dice.roll(taps), dice.roll(taps / 2 + 1), dice.roll(taps / 2 + 1)};
  if (window.height <= input.e3 && window.width <= input.e2 && dice.one_in(2))
    window.padding = isa::Padding::valid;
  if (dice.one_in(5)) window = {input.e3, input.e2, 0, 0, isa::Padding::valid};
  Instruction instruction = windowed(function, input, window, is_convolution ? dice.roll(140) : 0);
  if (is_convolution && dice.one_in(2)) instruction.parameters.conv_activation = isa::ConvActivation::relu;
  return instruction;
}

Instruction random_stream(Function function, Dice& dice, bool large) {
  Dims dims{dice.roll(3), dice.roll(3), dice.roll(70), dice.roll(200)};
  if (large)
    dims = dice.one_in(2) ? Dims{dice.roll(2), 1, dice.roll(3), 8000 + dice.roll(20000)}
                          : Dims{1, dice.roll(3), dice.roll(600), dice.roll(150)};
  const bool has_gates = function == Function::lstmact || function == Function::gruact;
  if (has_gates) dims.e4 = 1;
  if (has_gates || function == Function::softmax || function == Function::norm) dims.e3 = 1;
  if (function == Function::transform) {
    using enum isa::TransformOp;
    return transform(dice.one_in(3) ? to_float16 : (dice.one_in(2) ? to_int8 : to_float32), dims);
  }

  Instruction instruction = streamed(function, dims);
  isa::Parameters& p = instruction.parameters;
  p.gamma = p.epsilon = kOne;
  if (dice.one_in(2)) p.alpha = isa::to_dlfloat16(0.25F);
  if (dice.one_in(2)) p.softmax_mask = dice.roll(dims.e1);
  if (dice.one_in(2)) p.softmax_activation = isa::SoftmaxActivation::log;
  p.reduce_op = static_cast<isa::ReduceOp>(dice.roll(4) - 1);
  if (function == Function::reduce &&
      (p.reduce_op == isa::ReduceOp::min_index || p.reduce_op == isa::ReduceOp::max_index)) {
    instruction.outputs[0].type = DataType::int32;
  }
  return instruction;
}

/// Visits the real elements a stick at a time: the address of the first, and their number.
template <typename Visit>
void for_each_run(const isa::TensorView& tensor, Visit visit) {
  const Dims dims = tensor.dims;
  const std::uint64_t lanes = tensor.lanes();
  for (std::uint32_t outer = 0; outer < dims.e4 * dims.e3; ++outer) {
    for (std::uint32_t e2 = 0; e2 < dims.e2; ++e2) {
      for (std::uint64_t e1 = 0; e1 < dims.e1; e1 += lanes) {
        visit(tensor.data + tensor.offset(outer / dims.e3, outer % dims.e3, e2, e1),
              std::min(lanes, dims.e1 - e1));
      }
    }
  }
}

void fill_randomly(const isa::TensorView& tensor, Dice& dice, bool is_positive) {
  const std::uint64_t bytes = isa::cell_bytes(tensor.type);
  for_each_run(tensor, [&](std::byte* run, std::uint64_t count) {
    for (std::uint64_t i = 0; i < count; ++i) {
      // Magnitudes from 1/4 to 4.
      const std::uint64_t bits = dice.bits();
      const auto cell = static_cast<std::uint16_t>(0x3A00 + (bits & (is_positive ? 0x07FF : 0x87FF)));
      if (tensor.type == DataType::float16) {
        std::memcpy(run + i * bytes, &cell, bytes);
      } else if (tensor.type == DataType::float32) {
        const float value = 1.001F * isa::from_dlfloat16(cell);
        std::memcpy(run + i * bytes, &value, bytes);
      } else {
        run[tensor.layout == Layout::weights ? 2 * i : i] = static_cast<std::byte>(bits);
      }
    }
  });
}

}  // namespace

Instruction random_instruction(Function function, Dice& dice, bool large) {
  if (isa::is_matmul(function)) return random_matmul(function, dice, large);
  if (isa::is_pooling(function) || function == Function::convolution)
    return random_window(function, dice, large);
  return random_stream(function, dice, large);
}

std::string describe(const Instruction& instruction) {
  std::string text(isa::function_name(instruction.function));
  for (const isa::TensorView& tensor :
       {instruction.inputs[0], instruction.inputs[1], instruction.outputs[0]}) {
    for (const std::uint32_t size : {tensor.dims.e4, tensor.dims.e3, tensor.dims.e2, tensor.dims.e1})
      text += " " + std::to_string(size);
    text += " type " + std::to_string(static_cast<int>(tensor.type)) + ";";
  }
  return text;
}

Operands::Operands(const Instruction& shape, Dice& dice) : instruction_(shape) {
  const auto allocate = [&](isa::TensorView& tensor) {
    tensor = buffers_.emplace_back(tensor.dims, tensor.type, tensor.layout).view();
    std::memset(tensor.data, 0xFF, tensor.bytes());
  };
  const isa::FunctionInfo& info = *isa::find_function(shape.function);
  const bool is_positive = dice.one_in(2);
  for (int i = 0; i < info.inputs; ++i) {
    allocate(instruction_.inputs[i]);
    fill_randomly(instruction_.inputs[i], dice, is_positive);
  }
  for (int i = 0; i < info.outputs; ++i) allocate(instruction_.outputs[i]);
  instruction_.save_area = buffers_.emplace_back(Dims{2, 1, 1, 1}).view().data;
}

std::string Operands::take_results() const {
  std::string results;
  for (const isa::TensorView& tensor : instruction_.outputs) {
    if (tensor.data == nullptr) continue;
    for_each_run(tensor, [&](const std::byte* run, std::uint64_t count) {
      results.append(reinterpret_cast<const char*>(run), count * isa::cell_bytes(tensor.type));
    });
    std::memset(tensor.data, 0xFF, tensor.bytes());
  }
  return results;
}

}  // namespace nnpa::testing
