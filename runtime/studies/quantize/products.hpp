// The nodes that can be quantized: matmuls and convolutions with constant weights.
#pragma once

#include "nnpa/runtime/studies/quantize/graph_index.hpp"

namespace nnpa::quantizer {

/// How a product's weights are held: as they were, or as codes with one scale or one for each output channel.
enum class Weights : std::uint8_t { floats, per_tensor, per_channel };

/// A figure for each of the ways to quantize a product's weights.
struct ByWeights {
  double per_tensor = 0, per_channel = 0;

  double of(Weights kind) const {
    if (kind == Weights::floats) return 0;
    return kind == Weights::per_tensor ? per_tensor : per_channel;
  }
};

struct Product {
  const Node* node = nullptr;
  /// In fp32, whatever `declared` is.
  Tensor weights;
  DType declared = DType::float32;
  /// The numbers of input channels, of output channels, and of weights that join one to the other.
  std::int64_t inputs = 0, outputs = 0, taps = 1;
  /// The weights' axis of output channels, 0 or 1. The input channels lie along the other.
  std::int64_t output_axis = 1;
  /// How many axes come after the channels, in the node's input and in its result.
  std::int64_t after_input_channels = 0, after_output_channels = 0;

  /// Calls `visit(index, input channel, output channel)` for each weight.
  template <typename Visit>
  void for_each_weight(const Visit& visit) const {
    const bool by_output = output_axis == 0;
    std::int64_t index = 0;
    for (std::int64_t outer = 0; outer < (by_output ? outputs : inputs); ++outer) {
      for (std::int64_t inner = 0; inner < (by_output ? inputs : outputs); ++inner) {
        for (std::int64_t tap = 0; tap < taps; ++tap)
          visit(index++, by_output ? inner : outer, by_output ? outer : inner);
      }
    }
  }
};

/// Nothing unless the node is a MatMul, Gemm or Conv of a computed input and a constant matrix or filter
/// bank. The weights of a grouped convolution have fewer `inputs` than the node has channels.
std::optional<Product> as_product(const GraphIndex& index, const Node& node);

bool has_finite_weights(const Product& product);

/// A vector with one number for each channel, shaped so that it broadcasts over `axes_after` further axes.
Tensor by_channel(const Floats& numbers, std::int64_t axes_after);

}  // namespace nnpa::quantizer
