// What the classifiers and regressors of ai.onnx.ml share: rows of features in, scores and labels out.
#pragma once

#include "nnpa/runtime/ops/support/movement.hpp"

namespace nnpa::ops {

/// Input 0 as a matrix. A vector is one row.
struct FeatureRows {
  explicit FeatureRows(const NodeView& node);
  Index rows, columns;
};

/// In the order of TreeEnsemble's codes.
enum class PostTransform : std::uint8_t { none, softmax, logistic, softmax_zero, probit };

PostTransform post_transform_of(const NodeView& node);
/// Transforms one row's scores in place.
void transform_scores(PostTransform transform, std::span<double> scores);
Cost transform_cost(PostTransform transform, Index scores);

/// Rounds a row of scores into row `row` of an fp32 or fp64 output.
void store_scores(std::span<const double> scores, Tensor& output, Index row);

/// A classifier's labels: integers, or strings. A regressor has none.
class ClassLabels {
 public:
  ClassLabels() = default;
  /// From classlabels_strings, or else the integers of the attribute `name`. Fails if there are none.
  ClassLabels(const NodeView& node, std::string_view name);

  Index size() const { return labels_.size(); }
  bool empty() const { return size() == 0; }
  TensorType output(Index rows) const { return {labels_.dtype(), {rows}}; }
  /// Writes a class's label to a row of output 0. An integer and a string's handle have the same size.
  void store(const KernelArgs& args, Index row, Index chosen) const {
    args.out<std::uint64_t>(0)[row] = labels_.data<std::uint64_t>()[chosen];
  }

 private:
  Tensor labels_;
};

/// The list of floats `name`, or failing that the tensor `name` + `tensor_suffix`, or nothing.
std::vector<double> real_list(const NodeView& node, const std::string& name,
                              std::string_view tensor_suffix = "_as_tensor");

/// Works on one row, with a buffer that no other thread uses.
using RowScorer = std::function<void(const KernelArgs&, Index row, const double* features, double* buffer)>;

/// Gives `prepared` a kernel that calls `scorer` for every row, on all the threads. `work` is the rough count
/// of operations in a row.
void score_each_row(Prepared& prepared, const FeatureRows& input, Index buffer_size, Index work,
                    RowScorer scorer);

}  // namespace nnpa::ops
