// LinearClassifier and LinearRegressor.
#include "nnpa/runtime/ops/elementwise/cast.hpp"
#include "nnpa/runtime/ops/ml/scores.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"
#include "nnpa/sim/kernels/gemm.hpp"

namespace nnpa::ops {
namespace {

// A regressor has no labels. Two labels over one score stand for its negative and positive sides.
Prepared prepare_linear_model(const NodeView& node, Index targets, const ClassLabels& labels) {
  const FeatureRows input(node);
  const Floats coefficients = node.attributes().floats("coefficients"),
               intercepts = node.attributes().floats("intercepts");
  require(targets > 0 && multiply_sizes(targets, input.columns) == std::ssize(coefficients),
          coefficients.size(), " coefficients do not fit ", targets, " scores of ", input.columns,
          " features");
  require(intercepts.empty() || std::ssize(intercepts) == targets, intercepts.size(),
          " intercepts do not fit ", targets, " scores");
  const Index width = labels.empty() ? targets : labels.size();
  const PostTransform transform = post_transform_of(node);

  Prepared prepared{.outputs = {{DType::float32, {input.rows, width}}}};
  const Index scores = prepared.outputs[0].size(), features = input.rows * input.columns;
  if (!labels.empty()) prepared.outputs.insert(prepared.outputs.begin(), labels.output(input.rows));
  prepared.cost = {{HostKernel::matmul_fp32, multiply_sizes(features, targets)},
                   transform_cost(transform, scores)};
  const bool converts = node.dtype(0) != DType::float32;
  prepared.scratch_bytes = width * sizeof(double) + (converts ? features * sizeof(float) : 0);
  prepared.kernel = [=](const KernelArgs& args) {
    const std::span row_scores(reinterpret_cast<double*>(args.scratch), width);
    auto* converted = reinterpret_cast<float*>(row_scores.data() + width);
    if (converts) cast_elements(args.inputs[0], 0, features, converted);
    Tensor& output = args.outputs.back();
    kernels::gemm(kernels::Gemm{.m = input.rows,
                                .n = targets,
                                .k = input.columns,
                                .a = {converts ? converted : args.in<float>(0), input.columns},
                                .b = {coefficients.data(), 1, input.columns},
                                .c = {output.data<float>(), width},
                                .bias = {intercepts.empty() ? nullptr : intercepts.data()}});
    for (Index row = 0; row < input.rows; ++row) {
      std::copy_n(output.data<float>() + row * width, targets, row_scores.begin());
      if (width > targets) row_scores[1] = std::exchange(row_scores[0], -row_scores[0]);
      if (!labels.empty()) labels.store(args, row, std::ranges::max_element(row_scores) - row_scores.begin());
      transform_scores(transform, row_scores);
      store_scores(row_scores, output, row);
    }
  };
  return prepared;
}

Prepared prepare_linear_classifier(const NodeView& node) {
  const ClassLabels labels(node, "classlabels_ints");
  const bool one_score =
      labels.size() == 2 && std::ssize(node.attributes().floats("coefficients")) == FeatureRows(node).columns;
  return prepare_linear_model(node, one_score ? 1 : labels.size(), labels);
}

Prepared prepare_linear_regressor(const NodeView& node) {
  return prepare_linear_model(node, node.attributes().integer("targets", 1), {});
}

}  // namespace

void register_linear_models(Registry& registry) {
  registry.add({.name = "ai.onnx.ml::LinearClassifier",
                .prepare = prepare_linear_classifier,
                .known_attributes = {"multi_class"}});
  registry.add({.name = "ai.onnx.ml::LinearRegressor", .prepare = prepare_linear_regressor});
}

}  // namespace nnpa::ops
