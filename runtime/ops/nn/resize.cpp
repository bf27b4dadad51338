// Resize and Upsample, one axis at a time: a Gather for the nearest element, otherwise a weighted sum.
#include "nnpa/runtime/ops/composite/expression.hpp"
#include "nnpa/runtime/ops/nn/interpolation.hpp"

namespace nnpa::ops {
namespace {

struct ResizedAxis {
  Index axis, input, output;
  /// As the node gives it, or the quotient of the sizes.
  double scale = 1;
  double crop_begin = 0, crop_end = 1;

  /// Whether fp32 holds every coordinate, and every half between two.
  bool fits_fp32() const { return std::max(input, output) <= Index{1} << 22; }
};

struct ResizeRules {
  explicit ResizeRules(const NodeView& node)
      : ResizeRules(node.attributes(), node.op() == "Upsample" || node.opset() < 11) {}

  ResizeRules(const Attributes& attributes, bool is_legacy)
      : legacy(is_legacy),
        mode(attributes.string("mode", "nearest")),
        transform(attributes.string("coordinate_transformation_mode", legacy ? "asymmetric" : "half_pixel")),
        rounding(attributes.string("nearest_mode", "round_prefer_floor")),
        aspect_policy(attributes.string("keep_aspect_ratio_policy", "stretch")),
        crops(transform == "tf_crop_and_resize"),
        exclude_outside(attributes.flag("exclude_outside")),
        antialias(attributes.flag("antialias")),
        cubic_coefficient(attributes.real("cubic_coeff_a", -0.75F)),
        extrapolation_value(attributes.real("extrapolation_value", 0)) {
    require(mode == "nearest" || mode == "linear" || mode == "bilinear" || mode == "cubic", "unknown mode '",
            mode, "'");
  }

  /// The input coordinate that output `x` stands for. It is computed in fp32, as ONNX Runtime and PyTorch do,
  /// and that matters: the float nearest to a third is too large, but 1 divided by it rounds to 3 again.
  double source(const ResizedAxis& a, Index x) const {
    return a.fits_fp32() ? source_in<float>(a, static_cast<float>(x))
                         : source_in<double>(a, static_cast<double>(x));
  }

  template <typename Real>
  Real source_in(const ResizedAxis& a, Real x) const {
    constexpr Real kHalf = 0.5;
    const auto scale = static_cast<Real>(a.scale), input = static_cast<Real>(a.input),
               output = static_cast<Real>(a.output);
    const Real centred = (x + kHalf) / scale;
    if (transform == "half_pixel") return centred - kHalf;
    if (transform == "asymmetric") return x / scale;
    if (transform == "align_corners") return output > 1 ? x * (input - 1) / (output - 1) : 0;
    if (transform == "pytorch_half_pixel") return output > 1 ? centred - kHalf : 0;
    if (transform == "tf_half_pixel_for_nn") return centred;
    if (transform == "half_pixel_symmetric") {
      // This sum is rounded only once, so that the middle of the output falls on that of the input.
      const Real offset = input / 2 * (1 - output / (scale * input));
      return static_cast<Real>(offset + (x + 0.5) / scale - 0.5);
    }
    require(crops, "unknown coordinate_transformation_mode '", transform, "'");
    const auto begin = static_cast<Real>(a.crop_begin), end = static_cast<Real>(a.crop_end);
    return output > 1 ? begin * (input - 1) + x * (end - begin) * (input - 1) / (output - 1)
                      : kHalf * (begin + end) * (input - 1);
  }

  double nearest(const ResizedAxis& a, double x) const {
    // A coordinate this close to a half is a tie that rounding has moved.
    constexpr double kTie = 1e-6;
    if (legacy) return a.scale < 1 ? std::ceil(x) : std::floor(x);
    if (rounding == "round_prefer_floor") return std::ceil(x - 0.5 - kTie);
    if (rounding == "round_prefer_ceil") return std::floor(x + 0.5 + kTie);
    if (rounding == "floor") return std::floor(x);
    require(rounding == "ceil", "unknown nearest_mode '", rounding, "'");
    return std::ceil(x);
  }

  bool legacy;
  std::string mode, transform, rounding, aspect_policy;
  bool crops, exclude_outside, antialias;
  double cubic_coefficient, extrapolation_value;
};

/// The length before it is rounded to a whole number. ONNX's shape inference multiplies in fp32, so that 30
/// times 0.7 is 21, although that float is under 0.7.
double scaled_length(const ResizedAxis& axis) {
  const auto input = static_cast<double>(axis.input);
  return input <= 0x1p24 ? static_cast<float>(input) * static_cast<float>(axis.scale) : input * axis.scale;
}

void keep_aspect_ratio(const std::string& policy, std::vector<ResizedAxis>& axes) {
  if (axes.empty()) return;
  require(policy == "not_larger" || policy == "not_smaller", "unknown keep_aspect_ratio_policy '", policy,
          "'");
  const ResizedAxis ruling = policy == "not_larger" ? std::ranges::min(axes, {}, &ResizedAxis::scale)
                                                    : std::ranges::max(axes, {}, &ResizedAxis::scale);
  for (ResizedAxis& axis : axes) axis.scale = ruling.scale;
}

std::vector<ResizedAxis> resized_axes(const NodeView& node, const ResizeRules& rules) {
  const auto list = [&](std::size_t input) {
    return node.has(input) ? node.value(input).to_doubles() : std::vector<double>{};
  };
  std::vector<double> scales = list(rules.legacy ? 1 : 2);
  for (const float scale : node.attributes().floats("scales")) scales.push_back(scale);
  const std::vector<double> sizes = list(3), crop = rules.crops ? list(1) : std::vector<double>{};
  const Ints chosen =
      node.attributes().has("axes") ? node.attributes().ints("axes") : axis_range(0, node.type(0).rank());
  require((sizes.empty() ? scales : sizes).size() == chosen.size(), "it needs a scale or a size for each of ",
          chosen.size(), " axes");
  require(crop.empty() || crop.size() == 2 * chosen.size(), "roi needs a start and an end for each axis");

  std::vector<ResizedAxis> axes;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const Index index = normalize_axis(chosen[i], node.type(0).rank());
    require(std::ranges::count(axes, index, &ResizedAxis::axis) == 0, "the axis ", index, " is named twice");
    ResizedAxis axis{.axis = index, .input = node.shape(0)[index]};
    axis.scale = sizes.empty() ? scales[i] : sizes[i] / std::max<Index>(1, axis.input);
    require(axis.input > 0 || sizes.empty() || sizes[i] == 0, "an empty axis cannot be resized");
    if (!crop.empty()) {
      axis.crop_begin = crop[i];
      axis.crop_end = crop[i + chosen.size()];
      require(std::isfinite(axis.crop_end - axis.crop_begin), "roi must be finite");
    }
    axes.push_back(axis);
  }
  const bool keeps_ratio = !sizes.empty() && rules.aspect_policy != "stretch";
  if (keeps_ratio) keep_aspect_ratio(rules.aspect_policy, axes);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    ResizedAxis& axis = axes[i];
    double length = sizes.empty() ? scaled_length(axis) : sizes[i];
    if (keeps_ratio) length = std::round(scaled_length(axis));
    require(axis.scale >= 0 && length <= INT32_MAX, "axis ", axis.axis, " cannot be scaled by ", axis.scale);
    axis.output = static_cast<Index>(length);
  }
  // Shrinking first leaves the least to do.
  std::ranges::sort(axes, {}, [](const ResizedAxis& axis) { return std::pair(axis.scale, axis.axis); });
  return axes;
}

Index inside_axis(const ResizedAxis& axis, double position) {
  return static_cast<Index>(std::fmin(std::fmax(position, 0), axis.input - 1));
}

ValueId pick_nearest(Builder& builder, ValueId x, const ResizedAxis& axis, const ResizeRules& rules) {
  Tensor indices({DType::int64, {axis.output}});
  for (Index o = 0; o < axis.output; ++o)
    indices.data<Index>()[o] = inside_axis(axis, rules.nearest(axis, rules.source(axis, o)));
  return builder.op("Gather", {x, builder.constant(indices)}, {{"axis", axis.axis}});
}

ValueId filter_axis(Builder& builder, ValueId x, const ResizedAxis& axis, const ResizeRules& rules) {
  const bool cubic = rules.mode == "cubic";
  const double squeeze = rules.antialias && axis.output > 0 ? std::min(1.0, axis.scale) : 1;
  const auto reach = static_cast<Index>(std::ceil((cubic ? 2 : 1) / squeeze));
  Tensor indices({DType::int64, {axis.output, 2 * reach}}), weights({DType::float64, indices.shape()});
  for (Index o = 0; o < axis.output; ++o) {
    const double centre = rules.source(axis, o);
    const std::span row(weights.data<double>() + o * 2 * reach, 2 * reach);
    double total = 0;
    for (Index tap = 0; tap < 2 * reach; ++tap) {
      const double position = std::floor(centre) - reach + 1 + tap, distance = (position - centre) * squeeze;
      const Index index = indices.data<Index>()[o * 2 * reach + tap] = inside_axis(axis, position);
      row[tap] = rules.exclude_outside && index != position ? 0
                 : cubic                                    ? cubic_weight(distance, rules.cubic_coefficient)
                                                            : linear_weight(distance);
      total += row[tap];
    }
    for (double& weight : row) weight = total != 0 ? weight / total : 0;
  }
  return builder.op(
      "nnpa::Interpolate",
      {x, builder.constant(indices), builder.cast(builder.constant(weights), builder.type(x).dtype)},
      {{"axis", axis.axis}});
}

ValueId extrapolate(Builder& builder, ValueId y, const ResizedAxis& axis, const ResizeRules& rules) {
  Shape shape(builder.type(y).rank(), 1);
  shape[axis.axis] = axis.output;
  Tensor outside({DType::boolean, shape});
  for (Index o = 0; o < axis.output; ++o)
    outside.data<bool>()[o] = rules.source(axis, o) < 0 || rules.source(axis, o) > axis.input - 1;
  const ValueId filler = builder.scalar(rules.extrapolation_value);
  return builder.op("Where", {builder.constant(outside), builder.cast(filler, builder.type(y).dtype), y});
}

ValueIds expand_resize(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const ResizeRules rules(node);
  const DType dtype = node.dtype(0);
  const bool filters = rules.mode != "nearest", via_float = filters && !is_float(dtype);
  const std::vector<ResizedAxis> axes = resized_axes(node, rules);
  // Scales that change no size change nothing, as in ONNX Runtime. With antialiasing, that holds axis by
  // axis.
  const auto keeps_size = [](const ResizedAxis& axis) { return axis.output == axis.input; };
  if (!rules.crops && std::ranges::all_of(axes, keeps_size)) return {inputs[0]};
  ValueId y = via_float ? builder.cast(inputs[0], DType::float64) : inputs[0];
  for (const ResizedAxis& axis : axes) {
    if (axis.scale == 1 && axis.crop_begin == 0 && axis.crop_end == 1) continue;
    if (filters && rules.antialias && !rules.crops && keeps_size(axis)) continue;
    y = (filters ? filter_axis : pick_nearest)(builder, y, axis, rules);
    if (rules.crops) y = extrapolate(builder, y, axis, rules);
  }
  // A cubic filter overshoots, and Cast saturates.
  return {via_float ? builder.cast(builder.op("Round", {y}), dtype) : y};
}

}  // namespace

void register_resize(Registry& registry) {
  registry.add({.name = "Resize",
                .max_inputs = 4,
                .value_inputs = {1, 2, 3},
                .expand = expand_resize,
                .traits = {.numerics = {Reach::pool}}});
  registry.add({.name = "Upsample",
                .max_inputs = 2,
                .value_inputs = {1},
                .expand = expand_resize,
                .traits = {.numerics = {Reach::pool}}});
}

}  // namespace nnpa::ops
