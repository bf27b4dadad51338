#include "nnpa/runtime/passes/symbols/symbols.hpp"

#include "nnpa/runtime/graph/annotations.hpp"
#include "nnpa/runtime/passes/symbols/rules.hpp"

namespace nnpa::passes {
namespace {

constexpr auto kLongestShape = static_cast<std::int64_t>(2 * kMaxRank);

Dim unknowns_in(const Symbols& symbols, const ValueIds& values) {
  Dim all;
  for (const ValueId value : values) {
    if (value != kAbsent) all = all * symbols[value].depends_on;
  }
  return all;
}

// A dimension is static if the file says so, and this run bears that out. A node that the runtime has made
// has no name, and may have copied the attribute from one with another output.
void believe_annotation(const Node& node, const Shape& sizes, SymbolicShape& dims) {
  const Attributes::Value* attribute = node.name.empty() ? nullptr : node.attributes.find(kAnnotatedShape);
  const Ints* annotated = attribute != nullptr ? std::get_if<Ints>(attribute) : nullptr;
  if (annotated == nullptr || annotated->size() != dims.size()) return;
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    if ((*annotated)[axis] == sizes[axis]) dims[axis] = {};
  }
}

}  // namespace

const Symbolic& Symbols::operator[](ValueId value) const {
  while (std::ssize(values_) <= value) {
    const std::size_t rank = program_->shape(static_cast<ValueId>(values_.size())).size();
    values_.push_back({.shape = SymbolicShape(rank)});
  }
  return values_.at(value);
}

void Symbols::set(ValueId value, Symbolic symbolic) {
  if (const std::size_t rank = shape(value).size(); symbolic.shape.size() != rank) {
    symbolic.shape.resize(rank);
    for (Dim& dim : symbolic.shape) dim = symbolic.depends_on.derived();
  }
  if (!program_->is_constant(value)) {
    symbolic.depends_on = {};
  } else if (symbolic.depends_on.is_static()) {
    symbolic.depends_on = product(symbolic.shape);
  }
  values_[value] = std::move(symbolic);
}

bool Symbols::is_constant(ValueId value) const {
  return program_->is_constant(value) && (*this)[value].depends_on.is_static();
}

bool Symbols::provably_same_shape(ValueId a, ValueId b) const {
  return program_->shape(a) == program_->shape(b) && shape(a) == shape(b);
}

Dim Symbols::element(ValueId value, std::size_t index) const {
  if (!program_->is_constant(value)) return Dim::unknown({"a size that is data"});
  const Symbolic& known = (*this)[value];
  return index < known.elements.size() ? known.elements[index] : known.depends_on.derived();
}

bool Symbols::is_run_time_work(const ValueIds& inputs, const ops::Prepared& prepared) const {
  return prepared.kernel && prepared.outputs[0].size() > kLongestShape &&
         !unknowns_in(*this, inputs).is_static();
}

void Symbols::add_operation(const Op& op, const ValueIds& inputs) {
  const SymbolicNode node{*program_, *this, op.node, inputs};
  const auto is_plain = [&](ValueId value) {
    return value == kAbsent || (is_static(value) && (*this)[value].depends_on.is_static());
  };
  const auto is_data = [&](std::size_t index) {
    return node.input(index) != kAbsent && !program_->is_constant(inputs[index]);
  };
  if (std::ranges::all_of(inputs, is_plain) && std::ranges::none_of(op.definition->value_inputs, is_data))
    return;

  for (std::size_t i = 0; i < op.outputs.size(); ++i) {
    const ValueId output = op.outputs[i];
    const Shape& sizes = program_->shape(output);
    std::optional<SymbolicShape> dims = infer_dims(node, sizes);
    Symbolic symbolic{.shape = dims ? std::move(*dims) : guess_dims(node, sizes)};
    if (i == 0) believe_annotation(op.node, sizes, symbolic.shape);
    if (program_->is_constant(output)) {
      if (element_count(sizes) <= kLongestShape && product(symbolic.shape).is_static()) {
        symbolic.elements = infer_elements(node, op, i);
        symbolic.depends_on = product(symbolic.elements).derived();
      } else {
        symbolic.depends_on = unknowns_in(*this, inputs).derived();
      }
    }
    set(output, std::move(symbolic));
  }
}

void Symbols::add_composite(const Node& node, const ValueIds& inputs, const ValueIds& outputs) {
  const ValueId output = outputs[0];
  if (output == kAbsent || std::ranges::count(inputs, output) != 0) return;
  const Shape& sizes = program_->shape(output);
  Symbolic symbolic = (*this)[output];
  if (std::optional<SymbolicShape> dims = infer_dims({*program_, *this, node, inputs}, sizes))
    symbolic.shape = std::move(*dims);
  believe_annotation(node, sizes, symbolic.shape);
  set(output, std::move(symbolic));
}

}  // namespace nnpa::passes
