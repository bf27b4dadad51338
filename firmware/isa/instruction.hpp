// A parameter block with its fields named: what the driver fills in and the firmware reads back.
#pragma once

#include <array>
#include <cstdint>

#include "nnpa/firmware/isa/codes.hpp"
#include "nnpa/firmware/isa/parameter_block.hpp"
#include "nnpa/firmware/isa/tensor.hpp"

namespace nnpa::isa {

enum class Padding : std::uint8_t { valid = 0, same = 1 };
enum class ConvActivation : std::uint8_t { none = 0, relu = 1 };
enum class SoftmaxActivation : std::uint8_t { none = 0, log = 1 };
enum class MatmulOp : std::uint8_t { add, greater, greater_equal, equal, not_equal, less_equal, less };
enum class ReduceOp : std::uint8_t { min, min_index, max, max_index };
enum class TransformOp : std::uint8_t { to_float16 = 2, to_int8 = 6, to_float32 = 129 };

/// The function-specific parameters; a function reads only its own. A `std::uint16_t` is a 16-bit cell.
/// An enumeration may hold an invalid value until the firmware has validated it.
struct Parameters {
  // Pooling and convolution.
  Padding padding{};
  std::uint32_t stride_h = 0, stride_w = 0;
  std::uint32_t window_h = 0, window_w = 0;
  ConvActivation conv_activation{};
  /// RELU and convolution: the ceiling, or zero for none.
  std::uint16_t clip = 0;
  /// RELU: the slope below zero.
  std::uint16_t alpha = 0;

  SoftmaxActivation softmax_activation{};
  std::uint32_t softmax_mask = 0;

  std::uint32_t bessel_correction = 0;
  std::uint16_t beta = 0, gamma = 0;
  /// LAYERNORM and INVSQRT.
  std::uint16_t epsilon = 0;

  MatmulOp matmul_op{};
  bool transpose_a = false, transpose_b = false;
  /// Reciprocal scales and the zero point of a quantized matmul. TRANSFORM uses those of A.
  std::uint16_t rec_scale_a = 0, offset_a = 0, rec_scale_b = 0, rec_scale_y = 0;
  std::int8_t clip_min = 0, clip_max = 0;

  ReduceOp reduce_op{};
  TransformOp transform_op{};
  bool saturate = false;

  bool operator==(const Parameters&) const = default;
};

struct Instruction {
  Function function{};
  std::array<TensorView, 3> inputs{};
  std::array<TensorView, 2> outputs{};
  Parameters parameters;
  std::byte* save_area = nullptr;

  bool operator==(const Instruction&) const = default;
};

/// Whether the instruction must be given a save area, in which the device keeps its intermediate results.
bool needs_save_area(const Instruction& instruction);

/// Fills a block, in the lowest format that can express the instruction.
ParameterBlock encode(const Instruction& instruction);

/// Reads any block, valid or not. Fields that its format or function lacks stay zero.
Instruction decode(Function function, const ParameterBlock& block);

}  // namespace nnpa::isa
