// Measures the channels of the tensors that products read.
#pragma once

#include <array>

#include "nnpa/runtime/studies/quantize/products.hpp"
#include "nnpa/runtime/studies/quantize/samples.hpp"

namespace nnpa::quantizer {

/// Both lists are empty until there has been a value.
struct ChannelRanges {
  std::vector<double> least, most;
};

struct ChannelStatistics {
  /// Over all the samples, and over every other one. The halves show how far new samples pass a range.
  ChannelRanges ranges;
  std::array<ChannelRanges, 2> halves;
  /// For each channel.
  std::vector<double> sum, sum_of_squares;
  /// How many values each channel has had.
  std::uint64_t rows = 0;
  /// Whether every value was finite, and every tensor had the channels that the weights expect.
  bool is_sound = true;
  /// Of the first tensor that was seen.
  Shape shape;
};

/// Products that read the same tensor. They share its scale, its codes and its smoothing.
struct InputGroup {
  /// Their places in the list of products, in the order in which they run.
  std::vector<std::size_t> members;
  ChannelStatistics statistics;
};

/// Groups the products, and runs the samples on the host to measure each group's input.
std::vector<InputGroup> calibrate(const GraphIndex& index, int opset, const std::vector<Product>& products,
                                  const InputSets& samples, const SessionOptions& options,
                                  const Progress& progress);

}  // namespace nnpa::quantizer
