#include "nnpa/runtime/studies/quantize/rewriter.hpp"

#include <cmath>

#include "nnpa/runtime/graph/hash.hpp"
#include "nnpa/runtime/ops/quantized/codes.hpp"

namespace nnpa::quantizer {
namespace {

/// Before it, DequantizeLinear has one scale for a tensor.
constexpr int kFirstPerChannelOpset = 13;
/// Before it there is no Round, so a runtime that fuses a product cannot make codes of a float bias itself.
constexpr int kFirstFloatBiasOpset = 11;

Attributes cast_to(DType dtype) { return {{"to", static_cast<std::int64_t>(dtype)}}; }

bool has_bias(const Node& node) { return node.inputs.size() > 2 && !node.inputs[2].empty(); }

/// Until opset 19 the quantizing operators take only fp32, so a product of a half type is put between casts.
void widen(GraphEditor& editor, const std::vector<const Product*>& chosen) {
  const Node& first = *chosen[0]->node;
  const std::string input = editor.add_before(first, "Cast", {first.inputs[0]}, cast_to(DType::float32));
  for (const Product* product : chosen) {
    const Node& node = *product->node;
    Strings& inputs = editor.edit(node).inputs;
    inputs[0] = input;
    inputs[1] = editor.add_constant(inputs[1] + "_fp32", product->weights);
    if (has_bias(node)) {
      const Tensor bias = editor.constant(inputs[2]);
      inputs[2] = bias ? editor.add_constant(inputs[2] + "_fp32", bias)
                       : editor.add_before(node, "Cast", {inputs[2]}, cast_to(DType::float32));
    }
    editor.add_after(node, "Cast", {}, cast_to(product->declared));
  }
}

Tensor weight_codes(const Product& product, const Tensor& weights, const Floats& scales) {
  const auto fill = [product, weights, scales](Tensor& target) {
    const Tensor elements = weights.snapshot();
    product.for_each_weight([&, from = elements.data<float>(), to = target.data<std::int8_t>()](
                                std::int64_t index, std::int64_t, std::int64_t output) {
      to[index] = static_cast<std::int8_t>(std::clamp(std::lrint(from[index] / scales[output]), -127L, 127L));
    });
  };
  Hash identity;
  identity.add("codes").add(weights.identity()).add(product.output_axis);
  identity.add(scales.data(), scales.size() * sizeof(float));
  return Tensor::deferred({DType::int8, weights.shape()}, fill, identity.value());
}

/// Writes a constant bias as int32 codes in the units of the product's sums, if they fit.
void quantize_bias(GraphEditor& editor, const Node& node, float scale) {
  std::string& name = editor.edit(node).inputs[2];
  const Tensor bias = editor.constant(name);
  if (!bias) return;
  const Tensor elements = bias.snapshot();
  std::vector<std::int32_t> codes;
  for (const float value : elements.values<float>()) {
    const double code = std::nearbyint(static_cast<double>(value) / scale);
    if (!(std::abs(code) <= INT32_MAX)) return;
    codes.push_back(static_cast<std::int32_t>(code));
  }
  name =
      editor.add_before(node, "DequantizeLinear",
                        {editor.add_constant(name + "_codes", Tensor::of<std::int32_t>(bias.shape(), codes)),
                         editor.add_constant(name + "_scale", Tensor::scalar(scale))});
}

}  // namespace

bool Recipe::is_empty() const { return std::ranges::count(weights, Weights::floats) == std::ssize(weights); }

Rewriter::Rewriter(const GraphIndex& index, int opset, std::vector<Product> products,
                   std::vector<InputGroup> groups, const Progress& progress)
    : index_(index), opset_(opset), products_(std::move(products)), groups_(std::move(groups)) {
  for (const InputGroup& group : groups_) {
    smoothings_.push_back(plan_smoothing(index_, products_, group));
    progress(static_cast<double>(smoothings_.size()) / static_cast<double>(groups_.size()));
  }
}

Recipe Rewriter::empty_recipe() const {
  return {std::vector(products_.size(), Weights::floats), std::vector(groups_.size(), false)};
}

std::vector<const Product*> Rewriter::chosen_in(const Recipe& recipe, std::size_t group) const {
  std::vector<const Product*> chosen;
  for (const std::size_t member : groups_[group].members) {
    if (recipe.weights[member] != Weights::floats) chosen.push_back(&products_[member]);
  }
  return chosen;
}

bool Rewriter::folds(const Recipe& recipe, std::size_t group) const {
  return smoothings_[group] && smoothings_[group]->site &&
         chosen_in(recipe, group).size() == groups_[group].members.size();
}

void Rewriter::smooth(GraphEditor& editor, const Recipe& recipe) const {
  // A product's weights may take over the next one's smoothing. That comes first, since what makes up for the
  // product's own shift depends on them.
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    if (!recipe.smoothed[group] || !folds(recipe, group)) continue;
    const Smoothing& smoothing = *smoothings_[group];
    fold_into(editor, *smoothing.site, smoothing.map.shifts, smoothing.map.divisors);
  }
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    const std::vector<const Product*> chosen = chosen_in(recipe, group);
    if (chosen.empty()) continue;
    if (is_half(chosen[0]->declared)) widen(editor, chosen);
    if (!recipe.smoothed[group]) continue;
    const ChannelMap& map = smoothings_[group]->map;
    std::string input = editor.edit(*chosen[0]->node).inputs[0];
    if (!folds(recipe, group)) input = add_map(editor, *chosen[0], input, map);
    for (const Product* product : chosen) {
      editor.edit(*product->node).inputs[0] = input;
      compensate(editor, *product, map);
    }
  }
}

const Floats& Rewriter::channel_peaks(const Product& product, const Tensor& weights) const {
  Floats& peaks = peaks_[Hash().add(weights.identity()).add(product.output_axis).value()];
  if (!peaks.empty()) return peaks;
  const Tensor elements = weights.snapshot();
  peaks.resize(product.outputs);
  product.for_each_weight([&, from = elements.data<float>()](auto index, auto, auto output) {
    peaks[output] = std::max(peaks[output], std::abs(from[index]));
  });
  return peaks;
}

void Rewriter::quantize_weights(GraphEditor& editor, const Product& product, Weights kind,
                                float input_step) const {
  const Node& node = *product.node;
  Strings& inputs = editor.edit(node).inputs;
  const Tensor weights = editor.constant(inputs[1]);
  Floats scales = channel_peaks(product, weights);
  const float peak = std::ranges::max(scales);
  const float widest = ops::step_for({-peak, peak}, DType::int8, /*symmetric=*/true).scale;
  // A dead channel gets a scale that is still plausible beside the others.
  constexpr float kNarrowest = 0x1p-16F;
  for (float& scale : scales)
    scale = kind == Weights::per_channel ? std::max(scale / 127, widest * kNarrowest) : widest;

  const bool by_axis = kind == Weights::per_channel && opset_ >= kFirstPerChannelOpset;
  const std::string stem = node.inputs[1];
  const Strings operands{
      editor.add_constant(stem + "_codes", weight_codes(product, weights, scales)),
      editor.add_constant(stem + "_scale", by_axis ? by_channel(scales, 0) : Tensor::scalar(widest)),
      editor.add_constant(stem + "_zero_point",
                          Tensor::zeros({DType::int8, by_axis ? Shape{product.outputs} : Shape{}}))};
  inputs[1] = editor.add_before(node, "DequantizeLinear", operands,
                                by_axis ? Attributes{{"axis", product.output_axis}} : Attributes());
  if (kind == Weights::per_tensor && opset_ < kFirstFloatBiasOpset && has_bias(node))
    quantize_bias(editor, node, input_step * widest);
  if (by_axis || kind == Weights::per_tensor) return;

  // In an older opset each channel's own scale comes after the product, which has added its bias by then.
  for (float& scale : scales) scale /= widest;
  const std::string gains =
      editor.add_constant(stem + "_gain", by_channel(scales, product.after_output_channels));
  editor.add_after(node, "Mul", {gains});
  if (has_bias(node)) {
    const std::string row = editor.add_constant(stem + "_bias_gain", by_channel(reciprocals(scales), 0));
    inputs[2] = editor.add_before(node, "Mul", {inputs[2], row});
  }
}

std::shared_ptr<const Graph> Rewriter::smoothed(const Recipe& recipe) const {
  GraphEditor editor(index_, opset_);
  smooth(editor, recipe);
  return editor.finish();
}

std::shared_ptr<const Graph> Rewriter::quantized(const Recipe& recipe) const {
  GraphEditor editor(index_, opset_);
  smooth(editor, recipe);
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    std::string input;
    float step = 0;
    for (const std::size_t member : groups_[group].members) {
      if (recipe.weights[member] == Weights::floats) continue;
      const Node& node = *products_[member].node;
      if (input.empty()) {
        step = input_scale(groups_[group].statistics,
                           recipe.smoothed[group] ? smoothings_[group]->map : ChannelMap());
        const std::string scale = editor.add_constant(node.inputs[0] + "_scale", Tensor::scalar(step));
        const std::string zero =
            editor.add_constant(node.inputs[0] + "_zero_point", Tensor::scalar(std::int8_t{0}));
        input = editor.add_before(node, "QuantizeLinear", {editor.edit(node).inputs[0], scale, zero});
        input = editor.add_before(node, "DequantizeLinear", {input, scale, zero});
      }
      editor.edit(node).inputs[0] = input;
      quantize_weights(editor, products_[member], recipe.weights[member], step);
    }
  }
  return editor.finish();
}

}  // namespace nnpa::quantizer
