#include "nnpa/runtime/studies/quantize/opset_upgrade.hpp"

#include "nnpa/runtime/studies/quantize/graph_editor.hpp"

namespace nnpa::quantizer {
namespace {

/// Before it, operators broadcast by another rule, and many had attributes that are gone.
constexpr int kOldestUpgraded = 7;

template <typename T>
void move_to_input(GraphEditor& editor, const Node& node, const char* attribute,
                   const std::vector<T>& values) {
  if (!node.attributes.has(attribute)) return;
  Node& edited = editor.edit(node);
  edited.inputs.push_back(
      editor.add_constant(text(node.name, "_", attribute), Tensor::of<T>({std::ssize(values)}, values)));
  edited.attributes.erase(attribute);
}

/// These are all the changes from opset 7 to opset 10 that are no mere extensions. It gives false for one
/// that it cannot make.
bool upgrade_node(const GraphIndex& index, GraphEditor& editor, const Node& node) {
  const Attributes& attributes = node.attributes;
  if (is_op(node, "Slice")) {
    for (const char* list : {"starts", "ends", "axes"})
      move_to_input(editor, node, list, attributes.ints(list));
  } else if (is_op(node, "TopK")) {
    move_to_input(editor, node, "k", Ints{attributes.integer("k")});
  } else if (is_op(node, "Upsample")) {
    move_to_input(editor, node, "scales", attributes.floats("scales"));
    editor.edit(node).op = "Resize";
  } else if (is_op(node, "BatchNormalization") && attributes.has("spatial")) {
    editor.edit(node).attributes.erase("spatial");
    return attributes.flag("spatial");
  } else if (is_op(node, "Dropout") && node.outputs.size() > 1) {
    // Its mask has become a boolean.
    editor.edit(node).outputs.resize(1);
    return node.outputs[1].empty() || index.uses(node.outputs[1]) == 0;
  }
  return !is_op(node, "Scan") || node.opset > 8;
}

}  // namespace

std::shared_ptr<const Graph> with_qdq_opset(const std::shared_ptr<const Graph>& graph, int opset) {
  const auto refuse = [&](const std::string& what) {
    unsupported("a quantized model needs opset ", kFirstQdqOpset, ", and ", what,
                " cannot be brought there from opset ", opset, "; convert it with onnx.version_converter");
  };
  if (opset < kOldestUpgraded) refuse("this one");
  const GraphIndex index(graph);
  GraphEditor editor(index, kFirstQdqOpset);
  for (const Node* node : index.nodes()) {
    if (!upgrade_node(index, editor, *node)) refuse(text("this one's node '", node->name, "'"));
  }
  return editor.finish();
}

}  // namespace nnpa::quantizer
