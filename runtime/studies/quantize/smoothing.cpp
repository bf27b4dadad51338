#include "nnpa/runtime/studies/quantize/smoothing.hpp"

#include <cmath>

#include "nnpa/firmware/isa/float16.hpp"

namespace nnpa::quantizer {
namespace {

/// How much of the channels' inequality is moved into the weights.
constexpr std::array kStrengths = {0.35, 0.5, 0.65};
/// A channel that was quiet on the samples may not be on others. So all below one of these quantiles are
/// treated as if they had reached it. The higher one suits sparse inputs, and only tames their outliers.
constexpr std::array kQuietQuantiles = {0.25, 0.9};
constexpr std::uint64_t kFewestRows = 16;
constexpr double kLargestCode = 127;

std::vector<double> mapped_peaks(const ChannelRanges& ranges, const ChannelMap& map) {
  std::vector<double> peaks(ranges.least.size());
  for (std::size_t i = 0; i < peaks.size(); ++i)
    peaks[i] = std::max(std::abs(map.apply(ranges.least[i], i)), std::abs(map.apply(ranges.most[i], i)));
  return peaks;
}

double mapped_peak(const ChannelRanges& ranges, const ChannelMap& map) {
  return std::ranges::max(mapped_peaks(ranges, map));
}

double quantile_of_positive(std::vector<double> numbers, double share = 0.5) {
  std::erase_if(numbers, [](double number) { return !(number > 0); });
  if (numbers.empty()) return 0;
  const auto place =
      numbers.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(numbers.size()));
  std::ranges::nth_element(numbers, place);
  return *place;
}

/// A convolution pads its input with zeros, and those would not be shifted with the rest.
bool pads(const Product& product) {
  const Attributes& attributes = product.node->attributes;
  return attributes.string("auto_pad", "").starts_with("SAME")
             ? product.taps > 1
             : std::ranges::any_of(attributes.ints("pads"), [](std::int64_t pad) { return pad != 0; });
}

/// One way to make a map for an input's ranges.
struct MapRule {
  /// The largest weight that each channel meets.
  const std::vector<double>& weights;
  bool shifts = false;
  double strength = 0, quiet_quantile = 0;

  ChannelMap operator()(const ChannelRanges& ranges) const {
    ChannelMap map;
    for (std::size_t i = 0; i < weights.size() && shifts; ++i)
      map.shifts.push_back(static_cast<float>((ranges.least[i] + ranges.most[i]) / 2));
    const std::vector<double> inputs = mapped_peaks(ranges, map);
    std::vector<double> effects(inputs.size()), divisors(inputs.size());
    std::ranges::transform(inputs, weights, effects.begin(), std::multiplies());
    const double least_effect = quantile_of_positive(effects, quiet_quantile);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (weights[i] > 0) divisors[i] = std::pow(std::max(effects[i], least_effect), strength) / weights[i];
    }
    // The usual channel keeps its size, and every divisor fits the device's numbers.
    constexpr double kWidest = 0x1p24;
    const double usual = quantile_of_positive(divisors), usual_input = quantile_of_positive(inputs);
    map.divisors.assign(inputs.size(), 1);
    for (std::size_t i = 0; i < inputs.size() && usual > 0; ++i) {
      // Nothing reads a channel without weights, but it must not set the scale.
      const double divisor = weights[i] > 0 ? divisors[i] / usual : std::max(inputs[i] / usual_input, 1.0);
      map.divisors[i] = static_cast<float>(std::clamp(divisor, 1 / kWidest, kWidest));
    }
    return map;
  }
};

/// A map brings many channels near the peak, so new samples clip, and no run on the old ones can show that.
/// So the rule is applied to each half of the samples, and tried on the other.
double overshoot_of(const MapRule& rule, const ChannelStatistics& statistics) {
  constexpr double kWhenUnknown = 1.5;
  double product = 1;
  for (const std::size_t half : {0, 1}) {
    const ChannelRanges &own = statistics.halves[half], &other = statistics.halves[1 - half];
    if (own.least.empty() || other.least.empty()) return kWhenUnknown;
    const ChannelMap map = rule(own);
    product *= mapped_peak(other, map) / mapped_peak(own, map);
  }
  return std::isfinite(product) ? std::sqrt(product) : kWhenUnknown;
}

}  // namespace

float input_scale(const ChannelStatistics& statistics, const ChannelMap& map) {
  const double peak = mapped_peak(statistics.ranges, map);
  // New samples will pass the peak of these, and the fewer these are, the further.
  const double headroom =
      std::max(map.overshoot, 1.0) * std::min(1 + 2 / std::sqrt(static_cast<double>(statistics.rows)), 1.5);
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
  std::vector<double> weight_peaks(first.inputs);
  for (const std::size_t place : group.members) {
    Product& member = members.emplace_back(products[place]);
    member.weights = member.weights.snapshot();
    shifts &= !pads(member);
    member.for_each_weight([&, elements = member.weights.data<float>()](auto at, auto input, auto) {
      weight_peaks[input] = std::max<double>(weight_peaks[input], std::abs(elements[at]));
    });
  }

  double least_noise = HUGE_VAL;
  for (const double strength : kStrengths) {
    for (const double quiet_quantile : kQuietQuantiles) {
      const MapRule rule{weight_peaks, shifts, strength, quiet_quantile};
      ChannelMap map = rule(statistics.ranges);
      map.overshoot = overshoot_of(rule, statistics);
      double noise = 0;
      for (const Product& member : members) noise += rounding_noise(member, statistics, map).per_channel;
      if (noise < least_noise) least_noise = noise, smoothing.map = map;
    }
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
  std::string scaled = add("Mul", input, "_smoothing_gain", reciprocals(map.divisors));
  if (map.shifts.empty()) return scaled;
  Floats addends(map.shifts.size());
  for (std::size_t i = 0; i < addends.size(); ++i) addends[i] = static_cast<float>(map.apply(0, i));
  return add("Add", scaled, "_smoothing_bias", addends);
}

}  // namespace nnpa::quantizer
