// ONNX Runtime's 8-bit operators without weights. Each is defined as dequantize, compute, quantize.
#include "nnpa/runtime/ops/composite/expression.hpp"

namespace nnpa::ops {
namespace {

class QLinearNode {
 public:
  QLinearNode(const NodeView& node, const ValueIds& inputs, Builder& builder)
      : node_(node), inputs_(inputs), builder_(builder) {}

  /// The operator without the "QLinear" in its name.
  std::string float_op() const { return node_.op().substr(std::string_view("QLinear").size()); }

  /// The codes at input `first`, which their scale and zero point follow.
  ValueId real(std::size_t first) const {
    return builder_.op("DequantizeLinear", {inputs_[first], inputs_[first + 1], inputs_[first + 2]});
  }

  /// With the scale at input `scale` and the zero point after it, in the type of input `like`.
  ValueIds codes(ValueId value, std::size_t scale, std::size_t like = 0) const {
    const ValueId zero = node_.has(scale + 1) ? inputs_[scale + 1] : builder_.scalar(0, node_.dtype(like));
    return {builder_.op("QuantizeLinear", {value, inputs_[scale], zero})};
  }

 private:
  const NodeView& node_;
  const ValueIds& inputs_;
  Builder& builder_;
};

ValueIds expand_qlinear_binary(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const QLinearNode q(node, inputs, builder);
  return q.codes(builder.op(q.float_op(), {q.real(0), q.real(3)}), 6);
}

ValueIds expand_qlinear_unary(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const QLinearNode q(node, inputs, builder);
  if (!node.attributes().flag("channels_last"))
    return q.codes(builder.op(q.float_op(), {q.real(0)}, node.attributes()), 3);
  const std::int64_t rank = node.type(0).rank();
  Ints forth = axis_range(1, rank - 1), back = axis_range(2, rank);
  forth.insert(forth.begin(), {0, rank - 1});
  back.insert(back.begin(), 0);
  back.push_back(1);
  const ValueId pooled = builder.op(q.float_op(), {builder.transpose(q.real(0), forth)}, node.attributes());
  return q.codes(builder.transpose(pooled, back), 3);
}

ValueIds expand_qlinear_softmax(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const QLinearNode q(node, inputs, builder);
  const Shape& shape = node.shape(0);
  const std::int64_t axis = normalize_axis(node.attributes().integer("axis", -1), std::ssize(shape));
  Shape seen = shape;
  if (node.attributes().integer("opset") < 13) {
    seen.resize(axis);
    seen.push_back(axes_size(shape, axis, std::ssize(shape)));
  }
  return q.codes(
      builder.reshape(builder.op("Softmax", {builder.reshape(q.real(0), seen)}, {{"axis", axis}}), shape), 3);
}

ValueIds expand_qlinear_concat(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  require(node.input_count() % 3 == 2, "each tensor needs a scale and a zero point");
  const QLinearNode q(node, inputs, builder);
  ValueIds parts;
  for (std::size_t first = 2; first < node.input_count(); first += 3) parts.push_back(q.real(first));
  return q.codes(concatenate(builder, parts, node.attributes().integer("axis")), 0, 2);
}

ValueIds expand_qlinear_where(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const QLinearNode q(node, inputs, builder);
  return q.codes(builder.op("Where", {inputs[0], q.real(1), q.real(4)}), 7, 1);
}

}  // namespace

void register_qlinear(Registry& registry) {
  const auto add = [&](const std::string& name, std::size_t min_inputs, std::size_t max_inputs,
                       auto* expand) {
    registry.add({.name = "com.microsoft::QLinear" + name,
                  .min_inputs = min_inputs,
                  .max_inputs = max_inputs,
                  .expand = expand});
  };
  for (const char* name : {"Add", "Mul"}) add(name, 2, 8, expand_qlinear_binary);
  for (const char* name : {"Sigmoid", "LeakyRelu", "AveragePool", "GlobalAveragePool"})
    add(name, 2, 5, expand_qlinear_unary);
  add("Softmax", 2, 5, expand_qlinear_softmax);
  add("Concat", 5, kVariadic, expand_qlinear_concat);
  add("Where", 9, 9, expand_qlinear_where);
}

}  // namespace nnpa::ops
