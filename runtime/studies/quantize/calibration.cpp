#include "nnpa/runtime/studies/quantize/calibration.hpp"

#include <cmath>

#include "nnpa/runtime/studies/quantize/graph_editor.hpp"

namespace nnpa::quantizer {
namespace {

void widen_ranges(ChannelRanges& ranges, std::int64_t channels, std::int64_t channel, double least,
                  double most) {
  if (ranges.least.empty()) ranges = {std::vector(channels, HUGE_VAL), std::vector(channels, -HUGE_VAL)};
  ranges.least[channel] = std::min(ranges.least[channel], least);
  ranges.most[channel] = std::max(ranges.most[channel], most);
}

void add_negated(const Tensor& negated, std::size_t set, const Product& reader, ChannelStatistics& sums) {
  const std::int64_t axis = negated.rank() - 1 - reader.after_input_channels, channels = reader.inputs;
  sums.is_sound &= negated.dtype() == DType::float32 && axis >= 0 && negated.shape()[axis] == channels;
  if (!sums.is_sound || negated.size() == 0) return;
  if (sums.rows == 0) {
    sums.sum.assign(channels, 0), sums.sum_of_squares.assign(channels, 0);
    sums.shape = negated.shape();
  }
  sums.rows += negated.size() / channels;
  const std::int64_t plane = element_count(std::span(negated.shape()).subspan(axis + 1));
  const std::int64_t sample_size = negated.size() / (axis > 0 ? negated.shape()[0] : 1);
  const auto* values = negated.data<float>();
  for (std::int64_t at = 0; at < negated.size();) {
    ChannelRanges& half = sums.halves[(set + at / sample_size) % 2];
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      double least = HUGE_VAL, most = -HUGE_VAL;
      for (const std::int64_t end = at + plane; at < end; ++at) {
        const double value = -values[at];
        least = std::min(least, value), most = std::max(most, value);
        sums.sum[channel] += value;
        sums.sum_of_squares[channel] += value * value;
      }
      widen_ranges(sums.ranges, channels, channel, least, most);
      widen_ranges(half, channels, channel, least, most);
    }
  }
  sums.is_sound = std::ranges::all_of(sums.sum, [](double sum) { return std::isfinite(sum); });
}

}  // namespace

std::vector<InputGroup> calibrate(const GraphIndex& index, int opset, const std::vector<Product>& products,
                                  const InputSets& samples, const SessionOptions& options,
                                  const Progress& progress) {
  std::vector<InputGroup> groups;
  std::map<std::tuple<const Graph*, std::string, std::int64_t>, std::size_t> places;
  for (std::size_t i = 0; i < products.size(); ++i) {
    const Node& node = *products[i].node;
    const auto [place, is_new] = places.emplace(
        std::tuple(&index.graph_of(node), node.inputs[0], products[i].after_input_channels), groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].members.push_back(i);
  }

  // An observer sees neither a model's inputs nor what fusion has removed. So each tensor is negated twice on
  // its way to a product, and is watched in between.
  GraphEditor editor(index, opset);
  std::map<std::string, InputGroup*> watched;
  for (InputGroup& group : groups) {
    const Node& first = *products[group.members[0]].node;
    const std::string negated = editor.add_before(first, "Neg", {first.inputs[0]});
    const std::string restored = editor.add_before(first, "Neg", {negated});
    for (const std::size_t member : group.members) editor.edit(*products[member].node).inputs[0] = restored;
    watched[negated] = &group;
  }

  std::size_t set = 0;
  const auto observe = [&](const Observation& seen) {
    if (const auto found = watched.find(seen.name); found != watched.end())
      add_negated(seen.value, set, products[found->second->members[0]], found->second->statistics);
  };
  Session session(Model(editor.finish(), "calibration"), options);
  for (; set < samples.count; ++set)
    session.run(samples.load(set), {.observer = observe, .progress = step_of(progress, set, samples.count)});
  return groups;
}

}  // namespace nnpa::quantizer
