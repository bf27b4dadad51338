// Evens out the channels of a product's input, and moves the difference into its weights and its bias:
//
//     x W = ((x - shift) / divisor) (divisor W) + shift W
//
// One scale must serve all of a tensor, so a few large channels leave the others with hardly any codes. The
// divisors are SmoothQuant's idea (Xiao et al., 2023). Centring each channel first is that of Outlier
// Suppression+ (Wei et al., 2023).
#pragma once

#include "nnpa/runtime/studies/quantize/calibration.hpp"
#include "nnpa/runtime/studies/quantize/folding_site.hpp"

namespace nnpa::quantizer {

/// With both lists empty, the input stays as it is.
struct ChannelMap {
  Floats shifts, divisors;
  /// How many times the samples' peak the mapped input is expected to reach on new ones.
  double overshoot = 1;

  double apply(double value, std::size_t channel) const {
    return (value - (shifts.empty() ? 0 : shifts[channel])) / (divisors.empty() ? 1 : divisors[channel]);
  }
};

struct Smoothing {
  ChannelMap map;
  /// Set if the map needs no nodes of its own, so long as every product of the group takes part.
  std::optional<FoldingSite> site;
};

/// The step between the codes of a mapped input.
float input_scale(const ChannelStatistics& statistics, const ChannelMap& map);

/// The squared error that rounding adds to a row of a product's result, by a model in which it is uniform
/// noise. It only ranks the ways to quantize one product.
ByWeights rounding_noise(const Product& product, const ChannelStatistics& statistics, const ChannelMap& map);

/// The smoothing with the least noise. There is none if the samples are too few to tell the channels apart.
std::optional<Smoothing> plan_smoothing(const GraphIndex& index, const std::vector<Product>& products,
                                        const InputGroup& group);

/// Makes up for the map in the product's weights and result.
void compensate(GraphEditor& editor, const Product& product, const ChannelMap& map);

/// Applies the map with nodes of its own, just before `reader`, and returns the name of the result.
std::string add_map(GraphEditor& editor, const Product& reader, const std::string& input,
                    const ChannelMap& map);

}  // namespace nnpa::quantizer
