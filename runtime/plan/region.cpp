#include "nnpa/runtime/plan/region.hpp"

namespace nnpa::plan {

// Each plan owns the plans that follow it. Left to recursion, a long chain would overflow the stack.
Region::~Region() {
  std::list<std::shared_ptr<Region>> pending = std::move(rest.plans);
  for (; !pending.empty(); pending.pop_front()) {
    if (pending.front().use_count() == 1) pending.splice(pending.end(), pending.front()->rest.plans);
  }
}

passes::ValueId Region::input(const std::string& name) const {
  const auto found = std::ranges::lower_bound(input_names, name);
  return found != input_names.end() && *found == name ? inputs[found - input_names.begin()] : passes::kAbsent;
}

bool Region::fits(const Scope& scope) const {
  if (scope.size() != inputs.size()) return false;
  std::size_t index = 0;
  for (const auto& [name, tensor] : scope) {
    const ops::Operand& planned = program[inputs[index]].operand;
    if (name != input_names[index++] || tensor.type() != planned.type) return false;
    if (planned.value &&
        !std::equal(tensor.bytes(), tensor.bytes() + tensor.byte_size(), planned.value.bytes()))
      return false;
  }
  return true;
}

}  // namespace nnpa::plan
