// The window functions, and MelWeightMatrix.
#include <array>
#include <numbers>

#include "nnpa/runtime/ops/support/checks.hpp"
#include "nnpa/runtime/ops/support/movement.hpp"
#include "nnpa/runtime/ops/support/numeric.hpp"

namespace nnpa::ops {
namespace {

/// The node's inputs are all known to the plan, so its result is a constant.
ValueIds as_result(const NodeView& node, Builder& builder, Shape shape, std::function<void(Tensor&)> fill) {
  const DType dtype =
      node.attributes().has("output_datatype") ? attribute_dtype(node, "output_datatype") : DType::float32;
  const Tensor exact = Tensor::deferred({DType::float64, std::move(shape)}, std::move(fill));
  return {builder.cast(builder.constant(exact), dtype)};
}

/// w[n] = a0 - a1 cos(2 pi n / N) + a2 cos(4 pi n / N).
void add_cosine_window(Registry& registry, const char* name, std::array<double, 3> a) {
  const auto expand = [a](const NodeView& node, const ValueIds&, Builder& builder) {
    const Index size = single_integer(node, 0);
    const double period = static_cast<double>(size) - (node.attributes().flag("periodic", true) ? 0 : 1);
    return as_result(node, builder, {size}, [=](Tensor& window) {
      for (Index n = 0; n < size; ++n) {
        const double angle = 2 * std::numbers::pi * static_cast<double>(n) / period;
        window.data<double>()[n] = a[0] - a[1] * std::cos(angle) + a[2] * std::cos(2 * angle);
      }
    });
  };
  registry.add({.name = name, .value_inputs = {0}, .expand = expand, .traits = {.chooses_type = true}});
}

// The corners of the triangles are evenly spaced in mels, and each is rounded down to a bin. As in ONNX's
// tests and ONNX Runtime, the spacing leaves the last corner one step short of the upper edge.
ValueIds expand_mel_weights(const NodeView& node, const ValueIds&, Builder& builder) {
  const Index bands = single_integer(node, 0), length = single_integer(node, 1),
              rate = single_integer(node, 2);
  require(bands >= 0 && length > 0 && rate > 0, "the sizes and the sample rate must be positive");
  const Index bins = length / 2 + 1;
  const auto bin_of = [=](double hertz) {
    return convert_number<Index>(
        std::floor((static_cast<double>(length) + 1) * hertz / static_cast<double>(rate)));
  };
  const auto edge_in_mels = [&](std::size_t input) {
    check_single(node, input);
    const double hertz = node.value(input).to_doubles()[0];
    require(hertz >= 0 && bin_of(hertz) < bins, "the edge of ", hertz, " Hz is outside the spectrum");
    return 2595 * std::log10(1 + hertz / 700);
  };
  const double low = edge_in_mels(3), high = edge_in_mels(4);
  require(low <= high, "the lower edge is above the upper one");
  return as_result(node, builder, {bins, bands}, [=](Tensor& weights) {
    const auto corner = [&](Index i) {
      const double mel = low + (high - low) * static_cast<double>(i) / static_cast<double>(bands + 2);
      return std::min(bin_of(700 * (std::pow(10, mel / 2595) - 1)), bins - 1);
    };
    std::fill_n(weights.data<double>(), weights.size(), 0);
    for (Index band = 0; band < bands; ++band) {
      const Index left = corner(band), peak = corner(band + 1), right = corner(band + 2);
      for (Index bin = left; bin <= right; ++bin) {
        const Index foot = bin < peak ? left : right;
        weights.data<double>()[bin * bands + band] =
            bin == peak ? 1 : std::abs(static_cast<double>(bin - foot) / static_cast<double>(peak - foot));
      }
    }
  });
}

}  // namespace

void register_windows(Registry& registry) {
  add_cosine_window(registry, "HannWindow", {0.5, 0.5, 0});
  add_cosine_window(registry, "HammingWindow", {25.0 / 46, 21.0 / 46, 0});
  add_cosine_window(registry, "BlackmanWindow", {0.42, 0.5, 0.08});
  registry.add({.name = "MelWeightMatrix",
                .min_inputs = 5,
                .max_inputs = 5,
                .value_inputs = {0, 1, 2, 3, 4},
                .expand = expand_mel_weights,
                .traits = {.chooses_type = true}});
}

}  // namespace nnpa::ops
