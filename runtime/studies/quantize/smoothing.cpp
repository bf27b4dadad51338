#include "nnpa/runtime/studies/quantize/smoothing.hpp"

#include <cmath>

#include "nnpa/firmware/isa/float16.hpp"

namespace nnpa::quantizer {
namespace {

/// How much of the channels' inequality is moved into the weights. With more, new samples clip.
constexpr std::array kStrengths = {0.35, 0.5, 0.65};
constexpr std::uint64_t kFewestRows = 16;
constexpr double kLargestCode = 127;

double mapped_peak(const ChannelStatistics& statistics, const ChannelMap& map, std::size_t channel) {
  return std::max(std::abs(map.apply(statistics.least[channel], channel)),
                  std::abs(map.apply(statistics.most[channel], channel)));
}

double median_of_positive(std::vector<double> numbers) {
  std::erase_if(numbers, [](double number) { return !(number > 0); });
  if (numbers.empty()) return 0;
  const auto middle = numbers.begin() + std::ssize(numbers) / 2;
  std::ranges::nth_element(numbers, middle);
  return *middle;
}

/// A convolution pads its input with zeros, and those would not be shifted with the rest.
bool pads(const Product& product) {
  const Attributes& attributes = product.node->attributes;
  return attributes.string("auto_pad", "").starts_with("SAME")
             ? product.taps > 1
             : std::ranges::any_of(attributes.ints("pads"), [](std::int64_t pad) { return pad != 0; });
}

Floats divisors_for(const std::vector<double>& inputs, const std::vector<double>& weights, double strength) {
  std::vector<double> effects(inputs.size()), divisors(inputs.size());
  std::ranges::transform(inputs, weights, effects.begin(), std::multiplies());
  // A channel that was quiet on the samples may not be on others, so it is not magnified without limit.
  const double least_effect = median_of_positive(effects) / 2;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (weights[i] > 0) divisors[i] = std::pow(std::max(effects[i], least_effect), strength) / weights[i];
  }
  // The usual channel keeps its size, and every divisor fits the device's numbers.
  constexpr double kWidest = 0x1p24;
  const double usual = median_of_positive(divisors), usual_input = median_of_positive(inputs);
  Floats result(inputs.size(), 1);
  for (std::size_t i = 0; i < inputs.size() && usual > 0; ++i) {
    // Nothing reads a channel without weights, but it must not set the scale.
    const double divisor = weights[i] > 0 ? divisors[i] / usual : std::max(inputs[i] / usual_input, 1.0);
    result[i] = static_cast<float>(std::clamp(divisor, 1 / kWidest, kWidest));
  }
  return result;
}

}  // namespace

float input_scale(const ChannelStatistics& statistics, const ChannelMap& map) {
  double peak = 0;
  for (std::size_t i = 0; i < statistics.least.size(); ++i)
    peak = std::max(peak, mapped_peak(statistics, map, i));
  // New samples will pass the peak of these, and the fewer these are, the further. Smoothing brings many
  // channels near the peak, so it makes that more likely.
  const double doubt = 1 / std::sqrt(static_cast<double>(statistics.rows));
  const double headroom = map.divisors.empty() ? std::min(1 + 2 * doubt, 1.5) : 1.25 + 4 * doubt;
  // The device multiplies by the scale's reciprocal, in 16 bits. It makes the same codes as ONNX Runtime only
  // if that loses nothing.
  const float reciprocal =
      isa::from_dlfloat16(isa::to_dlfloat16(static_cast<float>(kLargestCode / (peak * headroom))));
  return peak > 0 && std::isnormal(reciprocal) ? 1 / reciprocal : 1;
}

ByWeights rounding_noise(const Product& product, const ChannelStatistics& statistics, const ChannelMap& map) {
  const Tensor weights = product.weights.snapshot();
  const float* elements = weights.data<float>();
  const Floats divisors = map.divisors.empty() ? Floats(product.inputs, 1) : map.divisors;
  Floats peaks(product.outputs);
  double weight_power = 0;
  product.for_each_weight([&](std::int64_t index, std::int64_t input, std::int64_t output) {
    const float weight = elements[index] * divisors[input];
    peaks[output] = std::max(peaks[output], std::abs(weight));
    weight_power += static_cast<double>(weight) * weight;
  });

  double input_power = 0;
  const auto rows = static_cast<double>(statistics.rows);
  for (std::int64_t i = 0; i < product.inputs; ++i) {
    const double mean = statistics.sum[i] / rows;
    const double variance = std::max(statistics.sum_of_squares[i] / rows - mean * mean, 0.0);
    input_power += std::pow(map.apply(mean, i), 2) + variance / std::pow(divisors[i], 2);
  }

  const auto variance_of = [](double step) { return step * step / 12; };
  const double from_input = variance_of(input_scale(statistics, map)) * weight_power;
  const double shared_step = std::ranges::max(peaks) / kLargestCode;
  ByWeights noise{from_input, from_input};
  for (const float peak : peaks) {
    noise.per_tensor += variance_of(shared_step) * input_power * product.taps;
    noise.per_channel += variance_of(peak / kLargestCode) * input_power * product.taps;
  }
  return noise;
}

std::optional<Smoothing> plan_smoothing(const GraphIndex& index, const std::vector<Product>& products,
                                        const InputGroup& group) {
  const ChannelStatistics& statistics = group.statistics;
  if (statistics.rows < kFewestRows) return std::nullopt;
  const Product& first = products[group.members[0]];
  Smoothing smoothing;
  if (index.uses(first.node->inputs[0]) == group.members.size())
    smoothing.site = find_folding_site(index, first, std::ssize(statistics.shape));

  bool shifts = !smoothing.site || smoothing.site->shifts;
  std::vector<Product> members;
  std::vector<double> weight_peaks(first.inputs), input_peaks(first.inputs);
  for (const std::size_t place : group.members) {
    Product& member = members.emplace_back(products[place]);
    member.weights = member.weights.snapshot();
    shifts &= !pads(member);
    member.for_each_weight([&, elements = member.weights.data<float>()](auto at, auto input, auto) {
      weight_peaks[input] = std::max<double>(weight_peaks[input], std::abs(elements[at]));
    });
  }

  ChannelMap map;
  for (std::int64_t i = 0; i < first.inputs && shifts; ++i)
    map.shifts.push_back(static_cast<float>((statistics.least[i] + statistics.most[i]) / 2));
  for (std::int64_t i = 0; i < first.inputs; ++i) input_peaks[i] = mapped_peak(statistics, map, i);

  double least_noise = HUGE_VAL;
  for (const double strength : kStrengths) {
    map.divisors = divisors_for(input_peaks, weight_peaks, strength);
    double noise = 0;
    for (const Product& member : members) noise += rounding_noise(member, statistics, map).per_channel;
    if (noise < least_noise) least_noise = noise, smoothing.map = map;
  }
  return std::isfinite(least_noise) ? std::optional(smoothing) : std::nullopt;
}

void compensate(GraphEditor& editor, const Product& product, const ChannelMap& map) {
  const Node& node = *product.node;
  if (!map.shifts.empty()) {
    // The weights are the editor's, since the next product's smoothing may have been folded into them.
    const auto fill = [product, shifts = map.shifts, alpha = node.attributes.real("alpha", 1),
                       source = editor.constant(editor.edit(node).inputs[1])](Tensor& target) {
      const Tensor weights = source.snapshot();
      std::vector<double> sums(product.outputs);
      product.for_each_weight([&, elements = weights.data<float>()](auto at, auto input, auto output) {
        sums[output] += static_cast<double>(shifts[input]) * elements[at];
      });
      std::ranges::transform(sums, target.data<float>(), [&](double sum) { return alpha * sum; });
    };
    const TensorType type = by_channel(Floats(product.outputs), product.after_output_channels).type();
    editor.add_after(node, "Add", {editor.add_constant(node.name + "_shift", Tensor::deferred(type, fill))});
  }
  rescale_operand(editor, {&node, 1, product.weights.rank() - 2 + product.output_axis}, {}, map.divisors);
}

std::string add_map(GraphEditor& editor, const Product& reader, const std::string& input,
                    const ChannelMap& map) {
  const auto add = [&](const char* op, const std::string& operand, const char* name, const Floats& numbers) {
    const std::string row =
        editor.add_constant(reader.node->name + name, by_channel(numbers, reader.after_input_channels));
    return editor.add_before(*reader.node, op, {operand, row});
  };
  const std::string scaled = add("Mul", input, "_smoothing_gain", reciprocals(map.divisors));
  if (map.shifts.empty()) return scaled;
  Floats addends(map.shifts.size());
  for (std::size_t i = 0; i < addends.size(); ++i) addends[i] = static_cast<float>(map.apply(0, i));
  return add("Add", scaled, "_smoothing_bias", addends);
}

}  // namespace nnpa::quantizer
