// What the compiler does to a graph. All but the last three come before it reads a configuration file.
#pragma once

#include "nnpa/runtime/passes/symbols/symbols.hpp"
#include "nnpa/runtime/stacks/onnx_mlir/version.hpp"

namespace nnpa::stacks::onnx_mlir {

using passes::kAbsent;
using passes::Op;
using passes::Program;
using passes::ValueId;
using passes::ValueIds;

/// Joins views, and spells Pow, BatchNormalization and the global pools with simpler operators.
void decompose(Program& program, const Version& version);
/// Rebuilds layer normalisations and GELU from their pieces.
void recompose(Program& program, const Version& version);
/// Moves constant factors into weights, and makes a Gemm of a 2-D MatMul and an Add.
void fold_into_products(Program& program, const Version& version);
/// Gives each operation its CompiledNode.
void name_operations(Program& program);

/// A pin to the device asks for what the compiler does anyway, so it must not keep operations apart.
void drop_idle_pins(Program& program, const Target& target);
/// Brings int8 products to the device's form, and quantizes the MatMuls that the flags select.
void quantize(Program& program, const Target& target, const std::optional<Quantization>& quantization);
/// Pads convolutions, fuses what the device can, and adds the CPU work that device operations need.
void prepare_for_device(Program& program, const Target& target);

/// A view of `value` with the shape of `like`, and the same symbolic dimensions.
ValueId reshape_like(Program& program, ValueId value, ValueId like);
/// Adds `addend` to a float MatMul as its bias, if that is a vector over its columns.
ValueIds add_as_bias(Program& program, const Op& product, ValueId addend);
/// Whether the compiler has this product as a Gemm. The operations must have been named.
bool is_gemm(const Program& program, const Op& op);
/// A Gemm's bias as the model gives it, before it was made a vector. Otherwise kAbsent.
ValueId gemm_addend(const Program& program, const Op& op);

/// Attributes that mark what a rewrite has made: the Pow that stands for 1 / sqrt(x), and the Gather that
/// unfolds an image into patches.
inline constexpr std::string_view kInverseRoot = "inverse_root", kUnfoldsImage = "unfolds_image";

}  // namespace nnpa::stacks::onnx_mlir
