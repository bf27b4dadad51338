// Between named fields and the bits of a parameter block.
#include "nnpa/firmware/isa/instruction.hpp"

#include <bit>
#include <type_traits>

#include "nnpa/firmware/isa/functions.hpp"

namespace nnpa::isa {
namespace {

/// Where a parameter lies: FSP number, distance from the least significant bit, width, and the first block
/// format that has it.
struct Place {
  int fsp = 0, shift = 0, bits = 32;
  std::uint16_t format = 0;

  std::uint32_t mask() const { return 0xFFFFFFFFU >> (32 - bits); }
};

constexpr Place word(int fsp, std::uint16_t format = 0) { return {fsp, 0, 32, format}; }
constexpr Place cell(int fsp, std::uint16_t format = 0) { return {fsp, 0, 16, format}; }
constexpr Place octet(int fsp, std::uint16_t format = 0) { return {fsp, 0, 8, format}; }

/// Calls `visit(field, place)` for each parameter of a function, so that both directions share one map.
template <typename P, typename Visit>
void for_each_parameter(Function function, P& p, Visit visit) {
  switch (function) {
    case Function::invsqrt: visit(p.epsilon, cell(1)); break;
    case Function::relu:
      visit(p.clip, cell(1));
      visit(p.alpha, cell(2, 1));
      break;
    case Function::softmax:
      visit(p.softmax_activation, Place{1, 0, 4});
      visit(p.softmax_mask, word(2, 1));
      break;
    case Function::moments: visit(p.bessel_correction, word(1)); break;
    case Function::layernorm:
      visit(p.beta, cell(1));
      visit(p.gamma, cell(2));
      visit(p.epsilon, cell(3));
      break;
    case Function::maxpool2d:
    case Function::avgpool2d:
    case Function::convolution:
      visit(p.padding, Place{1, 0, 3});
      visit(p.stride_w, word(2));
      visit(p.stride_h, word(3));
      if (function == Function::convolution) {
        visit(p.conv_activation, Place{1, 4, 4});
        visit(p.clip, cell(4));
      } else {
        visit(p.window_w, word(4));
        visit(p.window_h, word(5));
      }
      break;
    case Function::matmul:
    case Function::matmul_bcast23:
    case Function::matmul_bcast1:
      visit(p.matmul_op, octet(1, function == Function::matmul ? 0 : 1));
      visit(p.transpose_a, Place{2, 0, 1, 1});
      visit(p.transpose_b, Place{2, 1, 1, 1});
      visit(p.rec_scale_a, cell(3, 1));
      visit(p.offset_a, cell(4, 1));
      visit(p.rec_scale_b, cell(5, 1));
      visit(p.rec_scale_y, cell(7, 1));
      visit(p.clip_min, octet(9, 1));
      visit(p.clip_max, octet(10, 1));
      break;
    case Function::transform:
      visit(p.transform_op, octet(1));
      visit(p.saturate, Place{1, 31, 1});
      visit(p.rec_scale_a, cell(2));
      visit(p.offset_a, cell(3));
      visit(p.clip_min, octet(4));
      visit(p.clip_max, octet(5));
      break;
    case Function::reduce: visit(p.reduce_op, octet(1)); break;
    default: break;
  }
}

TensorDescriptor describe(const TensorView& view) {
  return {view.layout, view.type, {}, view.dims, std::bit_cast<std::uint64_t>(view.data)};
}

TensorView view_of(const TensorDescriptor& descriptor) {
  return {descriptor.layout, descriptor.type, descriptor.dims, std::bit_cast<std::byte*>(descriptor.address)};
}

}  // namespace

bool needs_save_area(const Instruction& instruction) {
  const FunctionInfo* info = find_function(instruction.function);
  if (info == nullptr || !info->has_save_area) return false;
  return info->family != Family::layout || instruction.parameters.transform_op == TransformOp::to_float32;
}

ParameterBlock encode(const Instruction& instruction) {
  ParameterBlock block;
  const FunctionInfo* info = find_function(instruction.function);
  if (info == nullptr) return block;

  block.format = info->lowest_format();
  block.save_area = std::bit_cast<std::uint64_t>(instruction.save_area);
  for (int i = 0; i < info->inputs; ++i) block.inputs[i] = describe(instruction.inputs[i]);
  for (int i = 0; i < info->outputs; ++i) block.outputs[i] = describe(instruction.outputs[i]);
  if (is_matmul(instruction.function) && instruction.inputs[1].type == DataType::int8) block.format = 1;

  for_each_parameter(instruction.function, instruction.parameters, [&](auto field, Place place) {
    const std::uint32_t bits = static_cast<std::uint32_t>(field) & place.mask();
    block.fsp[place.fsp - 1] |= bits << place.shift;
    if (bits != 0 && place.format > block.format) block.format = place.format;
  });
  return block;
}

Instruction decode(Function function, const ParameterBlock& block) {
  Instruction instruction{.function = function};
  const FunctionInfo* info = find_function(function);
  if (info == nullptr) return instruction;

  instruction.save_area = std::bit_cast<std::byte*>(block.save_area);
  for (int i = 0; i < info->inputs; ++i) instruction.inputs[i] = view_of(block.inputs[i]);
  for (int i = 0; i < info->outputs; ++i) instruction.outputs[i] = view_of(block.outputs[i]);

  for_each_parameter(function, instruction.parameters, [&](auto& field, Place place) {
    if (place.format > block_format(block)) return;
    using Field = std::remove_reference_t<decltype(field)>;
    field = static_cast<Field>((block.fsp[place.fsp - 1] >> place.shift) & place.mask());
  });
  return instruction;
}

}  // namespace nnpa::isa
