#include "nnpa/runtime/ops/ml/scores.hpp"

#include <cmath>
#include <numbers>

#include "nnpa/runtime/ops/elementwise/cast.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"

namespace nnpa::ops {
namespace {

// With `skip_zeros`, a score of zero stands for a class that is absent.
void softmax_of_scores(std::span<double> scores, bool skip_zeros) {
  const double peak = *std::max_element(scores.begin(), scores.end());
  double sum = 0;
  for (double& score : scores)
    sum += score = skip_zeros && std::abs(score) <= 1e-7 ? 0 : std::exp(score - peak);
  for (double& score : scores) score = sum == 0 ? 1.0 / static_cast<double>(scores.size()) : score / sum;
}

// The normal quantile, through Winitzki's approximation of the inverse of erf, as ONNX's reference has it.
double probit_of(double probability) {
  constexpr double kA = 0.147;
  const double x = 2 * probability - 1, log = std::log((1 - x) * (1 + x));
  const double middle = 2 / (std::numbers::pi * kA) + log / 2;
  return std::numbers::sqrt2 * std::copysign(std::sqrt(std::sqrt(middle * middle - log / kA) - middle), x);
}

}  // namespace

FeatureRows::FeatureRows(const NodeView& node) {
  const Shape& shape = node.shape(0);
  require(shape.size() == 1 || shape.size() == 2,
          "the input must be a vector or a matrix, but has the shape ", shape);
  rows = shape.size() == 2 ? shape[0] : 1;
  columns = shape.back();
}

PostTransform post_transform_of(const NodeView& node) {
  return static_cast<PostTransform>(
      attribute_choice(node, "post_transform", {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"}));
}

void transform_scores(PostTransform transform, std::span<double> scores) {
  if (transform == PostTransform::logistic) {
    for (double& score : scores) score = 1 / (1 + std::exp(-score));
  } else if (transform == PostTransform::probit) {
    for (double& score : scores) score = probit_of(score);
  } else if (transform != PostTransform::none) {
    softmax_of_scores(scores, transform == PostTransform::softmax_zero);
  }
}

Cost transform_cost(PostTransform transform, Index scores) {
  return {transform == PostTransform::none ? HostKernel::arithmetic : HostKernel::sigmoid, scores};
}

void store_scores(std::span<const double> scores, Tensor& output, Index row) {
  dispatch_among<float, double>(output.dtype(), [&]<typename T>(T) {
    std::copy(scores.begin(), scores.end(), output.data<T>() + row * std::ssize(scores));
  });
}

ClassLabels::ClassLabels(const NodeView& node, std::string_view name) {
  const Strings words = node.attributes().strings("classlabels_strings");
  const Ints numbers = node.attributes().ints(name);
  require(!words.empty() || !numbers.empty(), "the attribute ", name, " is missing");
  labels_ = words.empty() ? Tensor::of({std::ssize(numbers)}, numbers)
                          : Tensor::of_strings({std::ssize(words)}, words);
}

std::vector<double> real_list(const NodeView& node, const std::string& name, std::string_view tensor_suffix) {
  const std::string tensor_name = text(name, tensor_suffix);
  if (node.attributes().has(tensor_name)) return node.attributes().tensor(tensor_name).to_doubles();
  const Floats values = node.attributes().floats(name);
  return {values.begin(), values.end()};
}

void score_each_row(Prepared& prepared, const FeatureRows& input, Index buffer_size, Index work,
                    RowScorer scorer) {
  const Index shares = std::clamp<Index>(input.rows / grain_for(work), 1, 64);
  // Whole cache lines, so that no two threads write to one.
  const Index share_size = (input.columns + buffer_size + 7) / 8 * 8;
  prepared.scratch_bytes = shares * share_size * sizeof(double);
  prepared.kernel = [=, scorer = std::move(scorer)](const KernelArgs& args) {
    kernels::parallel_for(shares, 1, [&](Index begin, Index end) {
      double* features = reinterpret_cast<double*>(args.scratch) + begin * share_size;
      for (Index row = input.rows * begin / shares; row < input.rows * end / shares; ++row) {
        cast_elements(args.inputs[0], row * input.columns, input.columns, features);
        scorer(args, row, features, features + input.columns);
      }
    });
  };
}

}  // namespace nnpa::ops
