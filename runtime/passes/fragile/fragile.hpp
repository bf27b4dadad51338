// Finds the operations whose results need more than 16 bits.
#pragma once

#include "nnpa/runtime/passes/pass.hpp"

namespace nnpa::passes {

/// Sets Origin::needs_fp32. It must run before fusion, which would hide such an operation in a product.
void protect_fragile_values(Program& program, const PassOptions& options);

/// As is_transparent of the operator. A product with very few terms counts too: it is a way to spell
/// element-wise arithmetic, as in an outer product of positions and frequencies, and no layer of a network.
bool is_transparent(const Program& program, const Op& op);

/// The operand that is computed at run time and can make the result infinite or undefined, or kAbsent.
ValueId singular_operand(const Program& program, const Op& op);

/// The elements of an fp32 constant that is small enough for planning to read, or else no tensor.
Tensor inspect(const Program& program, ValueId value);

/// By position in the schedule, whether the operation takes from its operand a constant that dwarfs the
/// spread of what is left.
std::vector<bool> find_centring_operations(const Program& program);

}  // namespace nnpa::passes
