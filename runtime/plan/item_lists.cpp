#include "nnpa/runtime/plan/item_lists.hpp"

#include "nnpa/runtime/ops/shape/sequences.hpp"

namespace nnpa::plan {

using passes::kAbsent;
using passes::ValueId;
using passes::ValueIds;

const ValueIds* ItemLists::find(const std::string& name) const {
  const auto found = lists_.find(name);
  return found == lists_.end() ? nullptr : &found->second;
}

void ItemLists::set(const std::string& name, ValueIds items) {
  for (const ValueId item : items) {
    require(item != kAbsent && program_.dtype(item) != DType::sequence, "a sequence can hold only tensors");
    require(program_.dtype(item) == program_.dtype(items[0]), "a sequence of ",
            dtype_name(program_.dtype(items[0])), " cannot hold ", dtype_name(program_.dtype(item)));
  }
  if (!name.empty()) lists_[name] = std::move(items);
}

ValueId ItemLists::operand(const Node& node, std::size_t input) const {
  return input < node.inputs.size() ? lookup_(node.inputs[input]) : kAbsent;
}

bool ItemLists::can_take(const Node& node, const ops::Operator& definition) const {
  const bool reads_list = !node.inputs.empty() && find(node.inputs[0]) != nullptr;
  if (!definition.evaluates_lazily) return reads_list && node.op == "Identity";
  if (!definition.evaluate) return true;
  return reads_list && std::ranges::all_of(definition.value_inputs, [&](std::size_t input) {
           return operand(node, input) == kAbsent || program_.is_constant(operand(node, input));
         });
}

Tensor ItemLists::elements(const Node& node, std::size_t input) const {
  const ValueId given = operand(node, input);
  return given == kAbsent ? Tensor() : program_.elements(given);
}

ValueIds ItemLists::make_list(const Node& node) {
  ValueIds items;
  if (node.op == "SplitToSequence")
    return ops::split_into_items(program_, operand(node, 0), node.attributes, elements(node, 1));
  if (node.op == "SequenceConstruct" || node.op == "SequenceEmpty") {
    for (const std::string& name : node.inputs) items.push_back(lookup_(name));
    return items;
  }
  items = lists_.at(node.inputs[0]);
  if (node.op == "SequenceInsert")
    items.insert(items.begin() + ops::sequence_position(elements(node, 2), std::ssize(items), true),
                 operand(node, 1));
  if (node.op == "SequenceErase")
    items.erase(items.begin() + ops::sequence_position(elements(node, 1), std::ssize(items), false));
  return items;
}

std::optional<ValueId> ItemLists::take(const Node& node, const ops::Operator& definition) {
  require(node.inputs.size() >= definition.min_inputs && node.inputs.size() <= definition.max_inputs,
          "it cannot take ", node.inputs.size(), " inputs");
  for (std::size_t i = 0; i < definition.min_inputs; ++i)
    require(!node.inputs[i].empty(), "input ", i, " is missing");
  require(node.outputs.size() == 1, "it has one output, not ", node.outputs.size());
  program_.attribute_to(passes::Origin{&node});

  if (node.op == "SequenceAt") {
    const ValueIds& items = lists_.at(node.inputs[0]);
    return items[ops::sequence_position(elements(node, 1), std::ssize(items), false)];
  }
  if (node.op == "SequenceLength")
    return program_.constant(Tensor::scalar<std::int64_t>(std::ssize(lists_.at(node.inputs[0]))));
  if (node.op == "ConcatFromSequence")
    return ops::join_items(program_, lists_.at(node.inputs[0]), node.attributes);
  set(node.outputs[0], make_list(node));
  return std::nullopt;
}

}  // namespace nnpa::plan
