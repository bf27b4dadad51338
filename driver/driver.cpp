// The one submission path, and the choice of a matmul function.
#include "nnpa/driver/driver.hpp"

#include <cstring>

namespace nnpa::driver {
namespace {

using isa::Function;

Function matmul_function(const MatmulCall& call) {
  const bool one_a = call.a.dims.e4 == 1;
  const bool one_b = call.b.dims.e4 == 1;
  if (one_a == one_b) return Function::matmul;
  return one_b ? Function::matmul_bcast23 : Function::matmul_bcast1;
}

}  // namespace

isa::Instruction matmul_instruction(const MatmulCall& call) {
  return {
      .function = matmul_function(call),
      .inputs = {call.a, call.b, call.c},
      .outputs = {call.output},
      .parameters = {.matmul_op = call.op, .transpose_a = call.transpose_a, .transpose_b = call.transpose_b}};
}

Driver::Driver(isa::Device& device)
    : device_(&device),
      extensions_(device.extensions()),
      save_area_({1, 1, isa::kSaveAreaBytes / isa::kStickBytes, isa::kStickCells}) {
  isa::ParameterBlock block;
  device.execute(Function::query, block);
  std::memcpy(static_cast<void*>(&capabilities_), &block, sizeof capabilities_);
}

isa::Completion Driver::submit(const isa::Instruction& instruction) {
  isa::ParameterBlock block = isa::encode(instruction);
  if (instruction.save_area == nullptr && isa::needs_save_area(instruction)) {
    block.save_area = reinterpret_cast<std::uintptr_t>(save_area_.view().data);
  }
  bool range_violation = false;
  for (;;) {
    isa::Completion completion = device_->execute(instruction.function, block);
    range_violation |= completion.range_violation;
    if (completion.condition != isa::ConditionCode::partial) {
      completion.range_violation = range_violation;
      return completion;
    }
  }
}

isa::Completion Driver::matmul(const MatmulCall& call) { return submit(matmul_instruction(call)); }

isa::Completion Driver::quantized_matmul(const MatmulCall& call, const Quantization& quantization) {
  return submit(quantized_matmul_instruction(call, quantization));
}

isa::Instruction Driver::quantized_matmul_instruction(const MatmulCall& call,
                                                      const Quantization& quantization) const {
  isa::Instruction instruction = matmul_instruction(call);
  isa::Parameters& parameters = instruction.parameters;
  parameters.rec_scale_a = cell(quantization.rec_scale_a);
  parameters.rec_scale_b = cell(quantization.rec_scale_b);
  parameters.rec_scale_y = cell(quantization.rec_scale_y);
  if (call.a.type == isa::DataType::float16) {
    parameters.offset_a = cell(quantization.offset_a);
    parameters.clip_min = quantization.clip_min;
    parameters.clip_max = quantization.clip_max;
  }
  return instruction;
}

}  // namespace nnpa::driver
