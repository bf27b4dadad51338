#include "nnpa/runtime/studies/quantize/folding_site.hpp"

#include "nnpa/runtime/graph/hash.hpp"

namespace nnpa::quantizer {
namespace {

class SiteFinder {
 public:
  SiteFinder(const GraphIndex& index, const Product& reader, std::int64_t rank)
      : index_(index), channels_(reader.inputs), axes_after_(reader.after_input_channels), rank_(rank) {}

  /// `site` has what was found between the tensor and `value`.
  std::optional<FoldingSite> walk(const std::string& value, FoldingSite site) const {
    constexpr std::size_t kLongestWay = 8;
    const Node* node = index_.producer(value);
    if (node == nullptr || !node->domain.empty() || node->outputs[0] != value ||
        site.values.size() == kLongestWay || (!site.values.empty() && index_.uses(value) != 1))
      return std::nullopt;
    site.values.push_back(value);

    const std::string& op = node->op;
    // These commute with a positive factor.
    if (op == "Relu" || op == "LeakyRelu" || op == "Identity" ||
        (op == "MaxPool" && rank_ == axes_after_ + 2))
      return walk(node->inputs[0], site);
    if (op == "Add" || op == "Mul") return walk_arithmetic(*node, site);
    if (op == "LayerNormalization" || op == "RMSNormalization" || op == "SimplifiedLayerNormalization")
      return end_at(*node, axes_after_, axes_after_, site);
    // Its channels are always the second axis.
    if (op == "BatchNormalization")
      return rank_ == axes_after_ + 2 ? end_at(*node, 0, 0, site) : std::nullopt;

    const std::optional<Product> product = as_product(index_, *node);
    if (!product || product->after_output_channels != axes_after_) return std::nullopt;
    std::optional<FoldingSite> found =
        end_at(*node, product->weights.rank() - 1 - product->output_axis, 0, site);
    if (found && node->attributes.real("beta", 1) != 1) found->shifts = false;
    return found;
  }

 private:
  /// A constant in a half type would be rounded again, and one that is the same for all channels may be part
  /// of a pattern, such as GELU, that a runtime must still recognise.
  bool has_channels(const ChannelOperand& operand) const {
    const std::string& name = operand.node->inputs[operand.input];
    const Tensor tensor = index_.constant(name);
    return tensor && index_.declared_type(name) == DType::float32 && tensor.rank() > operand.axes_after &&
           tensor.type().dim(-1 - operand.axes_after) == channels_;
  }

  static void add_addend(const ChannelOperand& operand, FoldingSite& site) {
    site.shifts |= site.values.size() == 1;
    site.operands.push_back(operand);
  }

  /// For a node whose second input multiplies, and whose third, if it has one, is then added.
  std::optional<FoldingSite> end_at(const Node& node, std::int64_t after_gain, std::int64_t after_bias,
                                    FoldingSite site) const {
    const ChannelOperand gain{&node, 1, after_gain}, bias{&node, 2, after_bias};
    const bool has_bias = node.inputs.size() > 2 && !node.inputs[2].empty();
    if (!has_channels(gain) || (has_bias && !has_channels(bias))) return std::nullopt;
    if (has_bias) add_addend(bias, site);
    site.operands.push_back(gain);
    return site;
  }

  std::optional<FoldingSite> walk_arithmetic(const Node& node, FoldingSite site) const {
    for (const std::size_t input : {0, 1}) {
      const ChannelOperand operand{&node, input, axes_after_};
      if (!has_channels(operand)) continue;
      if (node.op == "Mul") {
        site.operands.push_back(operand);
        return site;
      }
      add_addend(operand, site);
      return walk(node.inputs[1 - input], site);
    }
    // A gate, as in SwiGLU, lets the factor through to either of its operands.
    if (node.op != "Mul") return std::nullopt;
    std::optional<FoldingSite> found = walk(node.inputs[0], site);
    return found ? found : walk(node.inputs[1], site);
  }

  const GraphIndex& index_;
  std::int64_t channels_, axes_after_, rank_;
};

}  // namespace

std::optional<FoldingSite> find_folding_site(const GraphIndex& index, const Product& reader,
                                             std::int64_t rank) {
  return SiteFinder(index, reader, rank).walk(reader.node->inputs[0], {});
}

void fold_into(GraphEditor& editor, const FoldingSite& site, const Floats& shifts, const Floats& divisors) {
  for (const ChannelOperand& operand : site.operands)
    rescale_operand(editor, operand, &operand == site.operands.data() ? shifts : Floats(),
                    reciprocals(divisors));
  for (const std::string& value : site.values) editor.rename(value, "_smoothed");
}

void rescale_operand(GraphEditor& editor, const ChannelOperand& operand, const Floats& shifts,
                     const Floats& factors) {
  std::string& name = editor.edit(*operand.node).inputs[operand.input];
  const Tensor source = editor.constant(name);
  const std::int64_t run = element_count(std::span(source.shape()).last(operand.axes_after));
  const auto fill = [source, shifts, factors, run](Tensor& target) {
    const Tensor elements = source.snapshot();
    const float* from = elements.data<float>();
    for (float *to = target.data<float>(), *end = to + target.size(); to != end;) {
      for (std::size_t channel = 0; channel < factors.size(); ++channel) {
        const float shift = shifts.empty() ? 0 : shifts[channel], factor = factors[channel];
        for (std::int64_t i = 0; i < run; ++i) *to++ = (*from++ - shift) * factor;
      }
    }
  };
  Hash identity;
  identity.add("rescaled").add(source.identity()).add(run);
  for (const Floats* numbers : {&shifts, &factors})
    identity.add(numbers->data(), numbers->size() * sizeof(float));
  name = editor.add_constant(name + "_smoothed", Tensor::deferred(source.type(), fill, identity.value()));
}

Floats reciprocals(Floats numbers) {
  for (float& number : numbers) number = 1 / number;
  return numbers;
}

}  // namespace nnpa::quantizer
