// Weights that are quantized in blocks. As a model spells them, they are a DequantizeLinear of constants,
// which would fold into an fp32 array eight times their size.
#pragma once

#include "nnpa/runtime/passes/program.hpp"

namespace nnpa::passes {

/// Whether the value is such weights, or their transpose.
bool is_block_quantized(const Program& program, ValueId value);

/// A rule for Program::rewrite. It makes a product or a look-up read the packed codes instead.
ValueIds keep_blocks_packed(Program& program, const Op& op);

}  // namespace nnpa::passes
