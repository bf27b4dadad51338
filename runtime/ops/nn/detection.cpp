// NonMaxSuppression and RoiAlign.
#include <array>
#include <cmath>
#include <limits>

#include "nnpa/runtime/ops/nn/operands.hpp"

namespace nnpa::ops {
namespace {

struct DetectionBox {
  DetectionBox(const float* numbers, bool centred) {
    for (const int axis : {0, 1}) {
      const float a = numbers[axis], b = numbers[axis + 2];
      low[axis] = centred ? a - b / 2 : std::min(a, b);
      high[axis] = centred ? a + b / 2 : std::max(a, b);
    }
  }

  float area() const { return (high[0] - low[0]) * (high[1] - low[1]); }

  /// Intersection over union.
  float overlap(const DetectionBox& other) const {
    float shared = 1;
    for (const int axis : {0, 1})
      shared *= std::max(0.0F, std::min(high[axis], other.high[axis]) - std::max(low[axis], other.low[axis]));
    return shared > 0 ? shared / (area() + other.area() - shared) : 0;
  }

  std::array<float, 2> low, high;
};

Evaluated evaluate_suppression(const NodeView& node) {
  const auto number = [&](std::size_t input, double fallback) {
    return node.has(input) && node.type(input).size() > 0 ? node.value(input).to_doubles()[0] : fallback;
  };
  const Shape& shape = node.shape(1);
  require(shape.size() == 3, "the scores need three axes, but are ", shape);
  const Index classes = shape[1], count = shape[2];
  require_shape(node, 0, "the tensor of boxes", {shape[0], count, 4});
  const double most = number(2, 0), most_overlap = number(3, 0);
  const double least_score = number(4, -std::numeric_limits<double>::infinity());
  const bool centred = node.attributes().flag("center_point_box");
  const std::span<const float> boxes = node.value(0).values<float>(),
                               all_scores = node.value(1).values<float>();

  Ints selected, candidates;
  std::vector<DetectionBox> kept;
  Index steps = 0;
  for (Index first = 0; first < std::ssize(all_scores); first += count) {
    const Index image = first / count / classes;
    const float* scores = &all_scores[first];
    candidates.clear();
    for (Index i = 0; i < count; ++i)
      if (scores[i] > least_score) candidates.push_back(i);
    std::ranges::sort(
        candidates, [&](Index a, Index b) { return scores[a] != scores[b] ? scores[a] > scores[b] : a < b; });
    steps += std::ssize(candidates);
    kept.clear();
    for (const Index i : candidates) {
      if (std::ssize(kept) >= most) break;
      const DetectionBox box(&boxes[(image * count + i) * 4], centred);
      steps += std::ssize(kept);
      if (std::ranges::any_of(kept,
                              [&](const DetectionBox& other) { return box.overlap(other) > most_overlap; }))
        continue;
      kept.push_back(box);
      selected.insert(selected.end(), {image, first / count % classes, i});
    }
  }
  return {{Tensor::of<Index>({std::ssize(selected) / 3, 3}, selected)},
          {{HostKernel::reduce, std::ssize(all_scores)}, {HostKernel::scalar, steps}}};
}

struct RoiPooling {
  /// Rows, then columns.
  std::array<Index, 2> input, bins;
  Index images, channels, sampling_ratio;
  double scale;
  bool half_pixel, takes_max;

  /// The maximum is of the four weighted corners, as ONNX's reference takes it.
  template <typename T>
  double sample(const T* plane, std::array<double, 2> at) const {
    std::array<std::array<Index, 2>, 2> index;
    for (const int axis : {0, 1}) {
      if (!(at[axis] >= -1 && at[axis] <= input[axis])) return 0;
      at[axis] = std::clamp<double>(at[axis], 0, input[axis] - 1);
      const auto low = static_cast<Index>(at[axis]);
      index[axis] = {low, std::min(low + 1, input[axis] - 1)};
      at[axis] -= low;
    }
    double result = start();
    for (const int row : {0, 1}) {
      for (const int column : {0, 1}) {
        const double weight = (row == 1 ? at[0] : 1 - at[0]) * (column == 1 ? at[1] : 1 - at[1]);
        result = joined(result, weight * plane[index[0][row] * input[1] + index[1][column]]);
      }
    }
    return result;
  }

  template <typename T>
  void pool(const T* plane, const T* roi, T* y) const {
    std::array<double, 2> origin, bin;
    std::array<Index, 2> samples;
    for (const int axis : {0, 1}) {
      const double extent = (roi[3 - axis] - roi[1 - axis]) * scale;
      origin[axis] = roi[1 - axis] * scale - (half_pixel ? 0.5 : 0);
      bin[axis] = (half_pixel ? extent : std::max(extent, 1.0)) / bins[axis];
      require(std::abs(bin[axis]) <= kMostSamples, "a region is far larger than any image");
      samples[axis] = sampling_ratio > 0 ? sampling_ratio : std::max<Index>(0, std::ceil(bin[axis]));
    }
    const Index count = samples[0] * samples[1];
    for (Index cell = 0; cell < bins[0] * bins[1]; ++cell) {
      const Index row = cell / bins[1], column = cell % bins[1];
      double result = count > 0 ? start() : 0;
      for (Index i = 0; i < samples[0]; ++i) {
        for (Index j = 0; j < samples[1]; ++j) {
          result = joined(result, sample(plane, {origin[0] + (row + (i + 0.5) / samples[0]) * bin[0],
                                                 origin[1] + (column + (j + 0.5) / samples[1]) * bin[1]}));
        }
      }
      y[cell] = takes_max || count == 0 ? result : result / count;
    }
  }

  double start() const { return takes_max ? -std::numeric_limits<double>::infinity() : 0; }
  double joined(double a, double b) const { return takes_max ? std::max(a, b) : a + b; }

  /// Along one side of a bin.
  static constexpr Index kMostSamples = 1 << 14;
};

Prepared prepare_roi_align(const NodeView& node) {
  const Attributes& attributes = node.attributes();
  const DType dtype = shared_float_dtype(node, {1});
  const Shape& x = node.shape(0);
  require(x.size() == 4 && x[2] > 0 && x[3] > 0, "the input ", x, " is no batch of images");
  const Index regions = node.type(1).dim(0);
  require_shape(node, 1, "the tensor of regions", {regions, 4});
  require(node.type(2) == TensorType{DType::int64, {regions}},
          "batch_indices needs one int64 for each region");
  const std::string transform =
      attributes.string("coordinate_transformation_mode", node.opset() < 16 ? "" : "half_pixel");
  const RoiPooling pooling{
      .input = {x[2], x[3]},
      .bins = {attributes.integer("output_height", 1), attributes.integer("output_width", 1)},
      .images = x[0],
      .channels = x[1],
      .sampling_ratio = attributes.integer("sampling_ratio", 0),
      .scale = attributes.real("spatial_scale", 1),
      .half_pixel = transform == "half_pixel",
      .takes_max = attributes.string("mode", "avg") == "max"};
  require(pooling.sampling_ratio <= RoiPooling::kMostSamples, "sampling_ratio is out of range");
  const Shape output{regions, x[1], pooling.bins[0], pooling.bins[1]};

  const auto make = [&]<typename T>(T) {
    return [p = pooling, regions](const KernelArgs& args) {
      const auto* images = args.in<Index>(2);
      const T *planes = args.in<T>(0), *rois = args.in<T>(1);
      kernels::parallel_for(regions * p.channels, 16, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
          const Index region = i / p.channels, image = images[region];
          require(image >= 0 && image < p.images, "the batch index ", image, " is out of range");
          p.pool(planes + (image * p.channels + i % p.channels) * p.input[0] * p.input[1], rois + 4 * region,
                 args.out<T>() + i * p.bins[0] * p.bins[1]);
        }
      });
    };
  };
  // An adaptive grid depends on the regions; it is priced as two samples a side.
  const Index side = pooling.sampling_ratio > 0 ? pooling.sampling_ratio : 2;
  return {{{dtype, output}},
          float_kernel(dtype, make),
          {{HostKernel::gather, element_count(std::array{element_count(output), 4 * side * side})}}};
}

}  // namespace

void register_detection(Registry& registry) {
  registry.add({.name = "NonMaxSuppression",
                .min_inputs = 2,
                .max_inputs = 5,
                .evaluate = evaluate_suppression,
                .traits = {.numerics = {.exact_inputs = {0, 1}}},
                .known_attributes = {"center_point_box"}});
  registry.add({.name = "RoiAlign",
                .min_inputs = 3,
                .max_inputs = 3,
                .prepare = prepare_roi_align,
                .traits = {.numerics = {.exact_inputs = {1}}}});
}

}  // namespace nnpa::ops
