#include "nnpa/runtime/passes/passes.hpp"
#include "nnpa/runtime/passes/patterns.hpp"

namespace nnpa::passes {

ValueIds simplify_views(Program& program, const Op& op) {
  ValueId source = op.input(0);
  if (op.is_view()) {
    const Op* before = program[source].producer;
    if (before != nullptr && before->is_view()) source = before->input(0);
    const Shape& shape = program.shape(op.outputs[0]);
    if (source == op.input(0) && program.shape(source) != shape) return {};
    return {program.reshape(source, shape)};
  }
  const Op* first = op.is("Transpose") ? program.fusable(source, "Transpose") : nullptr;
  if (first == nullptr) return {};
  const Ints inner = permutation_of(program, *first);
  Ints joined = permutation_of(program, op);
  for (std::int64_t& axis : joined) axis = inner[axis];
  return {program.transpose(first->input(0), joined)};
}

}  // namespace nnpa::passes
