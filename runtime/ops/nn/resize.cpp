// Resize and Upsample, one axis at a time: a Gather for the nearest element, otherwise a weighted sum.
#include <array>

#include "nnpa/runtime/ops/composite/expression.hpp"
#include "nnpa/runtime/ops/nn/interpolation.hpp"

namespace nnpa::ops {
namespace {

struct ResizedAxis {
  Index axis, input, output;
  /// The scale is `grown / per`: kept as a fraction, so that whole coordinates come out whole.
  double grown = 1, per = 1;
  double crop_begin = 0, crop_end = 1;

  double scale() const { return grown / per; }
};

struct ResizeRules {
  explicit ResizeRules(const NodeView& node)
      : attributes(node.attributes()),
        legacy(node.op() == "Upsample" || node.opset() < 11),
        mode(attributes.string("mode", "nearest")),
        transform(attributes.string("coordinate_transformation_mode", legacy ? "asymmetric" : "half_pixel")),
        rounding(attributes.string("nearest_mode", "round_prefer_floor")),
        crops(transform == "tf_crop_and_resize") {
    require(mode == "nearest" || mode == "linear" || mode == "bilinear" || mode == "cubic", "unknown mode '",
            mode, "'");
  }

  /// The input coordinate that output `x` stands for.
  double source(const ResizedAxis& a, double x) const {
    const double length = a.input * a.grown / a.per, last = a.input - 1.0,
                 centred = (x + 0.5) * a.per / a.grown;
    if (transform == "half_pixel") return centred - 0.5;
    if (transform == "asymmetric") return x * a.per / a.grown;
    if (transform == "align_corners") return a.output > 1 ? x * last / (length - 1) : 0;
    if (transform == "pytorch_half_pixel") return a.output > 1 ? centred - 0.5 : 0;
    if (transform == "half_pixel_symmetric") return a.input / 2.0 * (1 - a.output / length) + centred - 0.5;
    if (transform == "tf_half_pixel_for_nn") return centred;
    require(crops, "unknown coordinate_transformation_mode '", transform, "'");
    return a.crop_begin * last +
           (a.output > 1 ? x * last / (length - 1) : last / 2) * (a.crop_end - a.crop_begin);
  }

  double nearest(const ResizedAxis& a, double x) const {
    if (legacy) return a.scale() < 1 ? std::ceil(x) : std::floor(x);
    if (rounding == "round_prefer_floor") return std::ceil(x - 0.5);
    if (rounding == "round_prefer_ceil") return std::floor(x + 0.5);
    if (rounding == "floor") return std::floor(x);
    require(rounding == "ceil", "unknown nearest_mode '", rounding, "'");
    return std::ceil(x);
  }

  const Attributes& attributes;
  bool legacy;
  std::string mode, transform, rounding;
  bool crops;
};

void keep_aspect_ratio(const std::string& policy, std::vector<ResizedAxis>& axes) {
  if (policy == "stretch" || axes.empty()) return;
  require(policy == "not_larger" || policy == "not_smaller", "unknown keep_aspect_ratio_policy '", policy,
          "'");
  const ResizedAxis ruling = policy == "not_larger" ? std::ranges::min(axes, {}, &ResizedAxis::scale)
                                                    : std::ranges::max(axes, {}, &ResizedAxis::scale);
  for (ResizedAxis& axis : axes) {
    axis.grown = ruling.grown;
    axis.per = ruling.per;
  }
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
    ResizedAxis axis{
        .axis = index, .input = node.shape(0)[index], .grown = sizes.empty() ? scales[i] : sizes[i]};
    if (!sizes.empty()) axis.per = std::max<Index>(1, axis.input);
    require(axis.input > 0 || sizes.empty() || sizes[i] == 0, "an empty axis cannot be resized");
    if (!crop.empty()) {
      axis.crop_begin = crop[i];
      axis.crop_end = crop[i + chosen.size()];
      require(std::isfinite(axis.crop_end - axis.crop_begin), "roi must be finite");
    }
    axes.push_back(axis);
  }
  if (!sizes.empty())
    keep_aspect_ratio(node.attributes().string("keep_aspect_ratio_policy", "stretch"), axes);
  for (ResizedAxis& axis : axes) {
    // With scales, ONNX's shape inference multiplies in fp32.
    const double length =
        sizes.empty() ? static_cast<float>(axis.input * axis.grown) : axis.input * axis.scale() + 0.5;
    require(axis.grown >= 0 && length <= INT32_MAX, "axis ", axis.axis, " cannot be scaled by ",
            axis.scale());
    axis.output = axis.scale() == 1 ? axis.input : static_cast<Index>(length);
  }
  // Shrinking first leaves the least to do.
  std::ranges::sort(axes, {}, [](const ResizedAxis& axis) { return std::pair(axis.scale(), axis.axis); });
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
  const bool cubic = rules.mode == "cubic", exclude_outside = rules.attributes.flag("exclude_outside");
  const double a = rules.attributes.real("cubic_coeff_a", -0.75F);
  const double squeeze =
      rules.attributes.flag("antialias") && axis.output > 0 ? std::min(1.0, axis.scale()) : 1;
  const auto reach = static_cast<Index>(std::ceil((cubic ? 2 : 1) / squeeze));
  Tensor indices({DType::int64, {axis.output, 2 * reach}}), weights({DType::float64, indices.shape()});
  for (Index o = 0; o < axis.output; ++o) {
    const double centre = rules.source(axis, o);
    const std::span row(weights.data<double>() + o * 2 * reach, 2 * reach);
    double total = 0;
    for (Index tap = 0; tap < 2 * reach; ++tap) {
      const double position = std::floor(centre) - reach + 1 + tap, distance = (position - centre) * squeeze;
      const Index index = indices.data<Index>()[o * 2 * reach + tap] = inside_axis(axis, position);
      row[tap] = exclude_outside && index != position ? 0
                 : cubic                              ? cubic_weight(distance, a)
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
  const ValueId filler = builder.scalar(rules.attributes.real("extrapolation_value", 0));
  return builder.op("Where", {builder.constant(outside), builder.cast(filler, builder.type(y).dtype), y});
}

ValueIds expand_resize(const NodeView& node, const ValueIds& inputs, Builder& builder) {
  const ResizeRules rules(node);
  const DType dtype = node.dtype(0);
  const bool filters = rules.mode != "nearest", via_float = filters && !is_float(dtype);
  ValueId y = via_float ? builder.cast(inputs[0], DType::float64) : inputs[0];
  for (const ResizedAxis& axis : resized_axes(node, rules)) {
    if (axis.scale() == 1 && axis.crop_begin == 0 && axis.crop_end == 1) continue;
    y = (filters ? filter_axis : pick_nearest)(builder, y, axis, rules);
    if (rules.crops) y = extrapolate(builder, y, axis, rules);
  }
  // A cubic filter overshoots, and Cast saturates.
  return {via_float ? builder.cast(builder.op("Round", {y}), dtype) : y};
}

/// Output o along the axis is the sum over taps t of weights[o, t] times input indices[o, t].
Prepared prepare_interpolate(const NodeView& node) {
  const DType dtype = shared_float_dtype(node, {2});
  Shape shape = node.shape(0);
  const Index axis = normalize_axis(node.attributes().integer("axis"), std::ssize(shape)),
              length = shape[axis];
  require(node.type(1).rank() == 2 && node.shape(1) == node.shape(2), "it needs a weight for each index");
  for (const Index index : node.value(1).values<Index>())
    require(index >= 0 && index < length, "an index is out of range");
  const Index outputs = shape[axis] = node.shape(1)[0], taps = node.shape(1)[1];
  const Index inner = axes_size(shape, axis + 1, std::ssize(shape)), size = element_count(shape);

  const auto make = [&]<typename T>(T) {
    return [=](const KernelArgs& args) {
      const auto* indices = args.in<Index>(1);
      const T* weights = args.in<T>(2);
      kernels::parallel_for(size / inner / outputs, grain_for(outputs * inner * taps),
                            [&](Index begin, Index end) {
                              T* y = args.out<T>() + begin * outputs * inner;
                              for (Index outer = begin; outer < end; ++outer) {
                                const T* x = args.in<T>(0) + outer * length * inner;
                                for (Index first = 0; first < outputs * taps; first += taps) {
                                  for (Index i = 0; i < inner; ++i) {
                                    T sum = 0;
                                    for (Index tap = first; tap < first + taps; ++tap)
                                      sum += weights[tap] * x[indices[tap] * inner + i];
                                    *y++ = sum;
                                  }
                                }
                              }
                            });
    };
  };
  const HostKernel kind = inner == 1 ? HostKernel::gather : HostKernel::arithmetic;
  return {{{dtype, shape}}, float_kernel(dtype, make), {{kind, element_count(std::array{size, taps})}}};
}

}  // namespace

void register_resize(Registry& registry) {
  registry.add({.name = "Resize", .max_inputs = 4, .value_inputs = {1, 2, 3}, .expand = expand_resize});
  registry.add({.name = "Upsample", .max_inputs = 2, .value_inputs = {1}, .expand = expand_resize});
  registry.add(
      {.name = "nnpa::Interpolate", .min_inputs = 3, .max_inputs = 3, .prepare = prepare_interpolate});
}

}  // namespace nnpa::ops
