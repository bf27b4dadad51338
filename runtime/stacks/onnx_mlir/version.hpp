// All that differs between the two versions of onnx-mlir that are imitated. The rules themselves are shared.
#pragma once

#include <string_view>

#include "nnpa/runtime/passes/pass.hpp"

namespace nnpa::stacks::onnx_mlir {

struct Version {
  std::string_view name;
  /// Operators of ONNX's own domain that this version has no code for, beyond those that neither has.
  std::string_view missing_operators;

  // Rewrites.
  bool rebuilds_gelu = false;
  /// A scalar factor after a MatMul moves into its weights, and HardSwish becomes a HardSigmoid and a Mul.
  bool has_later_rewrites = false;
  /// A Conv of one group that the device cannot take becomes a MatMul, through im2col if need be.
  bool turns_conv_into_matmul = false;

  // Placement.
  /// It uses what the z17 has added: int8, more functions, more forms of MatMul.
  bool knows_z17 = false;
  /// Div by a scalar goes to the device even if the shape is symbolic.
  bool fills_scalar_divisor = false;
  /// A Softplus between two device operations is built from the device's functions.
  bool builds_softplus = false;
  /// A constant bias is fused into a MatMul whose right operand is a stack too.
  bool fuses_bias_of_stacks = false;
  /// A pool may have a symbolic height and width, if its padding does not have to be worked out from them.
  bool pools_any_size = false;
  /// So may a ConvTranspose, and a Conv whose auto_pad is SAME_UPPER.
  bool convolves_any_size = false;

  // Conversions and CPU code.
  /// Tiling clamps what is too large. Without that, a Max on the CPU guards each Softmax.
  bool saturates = false;
  /// It generates its own conversions instead of calling zDNN, and so can merge them with other loops.
  bool generates_conversions = false;
  /// Erf is a vectorised polynomial, which costs what Tanh does.
  bool has_polynomial_erf = false;
  bool asks_for_huge_pages = false;
};

/// Commit 826f9af7, of December 2023, with zDNN 1.0.1.
inline constexpr Version k2023{
    .name = "onnx-mlir-2023",
    .missing_operators =
        "Binarizer BitShift BitwiseNot BlackmanWindow CastLike Celu DFT Gelu GridSample "
        "GroupNormalization HammingWindow HannWindow HardSwish LpNormalization "
        "MeanVarianceNormalization Mish QLinearMatMul RMSNormalization RotaryEmbedding Shrink "
        "SoftmaxCrossEntropyLoss Swish ThresholdedRelu",
    .fills_scalar_divisor = true,
    .pools_any_size = true,
    .has_polynomial_erf = true,
};

/// Commit ec744fe6, of July 2026.
inline constexpr Version kToday{
    .name = "onnx-mlir",
    .rebuilds_gelu = true,
    .has_later_rewrites = true,
    .turns_conv_into_matmul = true,
    .knows_z17 = true,
    .builds_softplus = true,
    .fuses_bias_of_stacks = true,
    .convolves_any_size = true,
    .saturates = true,
    .generates_conversions = true,
    .asks_for_huge_pages = true,
};

/// A version of the compiler, and the machine that it compiles for.
struct Target {
  const Version& version;
  const isa::QueryBlock& device;
  /// Placement::host stands for compiling without --maccel=NNPA.
  Placement placement{};

  bool uses_z17() const { return version.knows_z17 && device.formats.contains(1); }
  bool has_int8() const { return version.knows_z17 && device.data_types.contains(isa::DataType::int8); }
};

}  // namespace nnpa::stacks::onnx_mlir
