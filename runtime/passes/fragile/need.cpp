#include "nnpa/runtime/passes/fragile/need.hpp"

namespace nnpa::passes {

bool Need::raise_to(const Need& other) {
  if (other.kind <= kind) return false;
  *this = other;
  return true;
}

Need own_need(const Node& operation, const ops::Operator& definition, std::size_t input, const Node& owner) {
  const ops::Traits& traits = definition.traits;
  const auto digits = [&](const char* use) {
    return Need{Need::Kind::digits, text("its result reaches ", use, " in node '", owner.name, "'")};
  };
  if (std::ranges::count(definition.value_inputs, input) != 0) return digits("a size");
  if (std::ranges::count(traits.indices, input, &ops::IndexInput::input) != 0) return digits("an index");
  if (std::ranges::count(traits.numerics.exact_inputs, input) != 0) return digits(operation.op.c_str());
  if (traits.flow == ops::Flow::converts &&
      !is_float(static_cast<DType>(operation.attributes.integer("to", 1))))
    return digits("a cast to an integer");
  return {};
}

Need need_of_tie(const Node& comparison) {
  return {Need::Kind::digits, text("node '", comparison.name, "' compares two values that may be equal")};
}

bool is_transparent(const ops::Traits& traits) {
  return ops::keeps_values(traits.flow) || traits.numerics.reach != ops::Reach::layer;
}

bool can_make_tiny(const ops::Traits& traits) {
  return traits.numerics.hazard == ops::Hazard::shrinks || traits.numerics.hazard == ops::Hazard::squashes;
}

}  // namespace nnpa::passes
