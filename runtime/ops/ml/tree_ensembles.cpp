// TreeEnsembleClassifier, TreeEnsembleRegressor and TreeEnsemble.
#include <array>

#include "nnpa/runtime/ops/ml/forest.hpp"
#include "nnpa/runtime/ops/ml/scores.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"

namespace nnpa::ops {
namespace {

// How a two-class model whose leaves all vote for one class gets the other class's score.
enum class OtherClass : std::uint8_t { voted, negation, complement };

struct TreeModel {
  Forest forest;
  Index targets = 0;
  TreeAggregate aggregate = TreeAggregate::sum;
  PostTransform transform = PostTransform::none;
  /// Empty, or one a target.
  std::vector<double> base;
  /// Empty for a regressor.
  ClassLabels labels;
  OtherClass other_class = OtherClass::voted;

  void predict(const KernelArgs& args, Index row, const double* features, std::span<double> scores) const {
    forest.score(features, aggregate, scores);
    if (other_class == OtherClass::voted) {
      for (std::size_t i = 0; i < base.size(); ++i) scores[i] += base[i];
    } else {
      scores[1] += scores[0] + (base.empty() ? 0 : base[0]);
      scores[0] = (other_class == OtherClass::complement ? 1 : 0) - scores[1];
    }
    if (!labels.empty()) labels.store(args, row, std::ranges::max_element(scores) - scores.begin());
    transform_scores(transform, scores);
    store_scores(scores, args.outputs.back(), row);
  }
};

Prepared prepare_tree_model(const FeatureRows& input, TreeModel model, DType score_type) {
  require(model.targets > 0, "the number of targets is ", model.targets);
  require(
      model.base.empty() || std::ssize(model.base) == model.targets || model.other_class != OtherClass::voted,
      model.base.size(), " base values do not fit ", model.targets, " scores");
  Prepared prepared{.outputs = {{score_type, {input.rows, model.targets}}}};
  const Index targets = model.targets, steps = model.forest.steps();
  prepared.cost = {{HostKernel::scalar, multiply_sizes(input.rows, steps)},
                   transform_cost(model.transform, prepared.outputs[0].size())};
  if (!model.labels.empty())
    prepared.outputs.insert(prepared.outputs.begin(), model.labels.output(input.rows));
  score_each_row(prepared, input, targets, 8 * steps,
                 [shared = std::make_shared<const TreeModel>(std::move(model))](
                     const KernelArgs& args, Index row, const double* features, double* scores) {
                   shared->predict(args, row, features, std::span(scores, shared->targets));
                 });
  return prepared;
}

// Such leaves hold probabilities, as in a random forest, or else margins, as in boosting.
OtherClass other_class_of(const TreeModel& model) {
  const auto& votes = model.forest.votes();
  bool one_class = model.targets == 2,
       probabilities = model.transform == PostTransform::none || model.transform == PostTransform::probit;
  for (const Forest::Vote& vote : votes) {
    one_class &= vote.target == votes[0].target;
    probabilities &= vote.weight >= 0;
  }
  if (!one_class) return OtherClass::voted;
  return probabilities ? OtherClass::complement : OtherClass::negation;
}

Prepared prepare_tree_classifier(const NodeView& node) {
  const FeatureRows input(node);
  TreeModel model{.transform = post_transform_of(node),
                  .base = real_list(node, "base_values"),
                  .labels = ClassLabels(node, "classlabels_int64s")};
  model.targets = model.labels.size();
  model.forest = Forest::from_node_ids(node, "class", input.columns, model.targets);
  model.other_class = other_class_of(model);
  return prepare_tree_model(input, std::move(model), DType::float32);
}

Prepared prepare_tree_regressor(const NodeView& node) {
  using enum TreeAggregate;
  const FeatureRows input(node);
  const Index targets = node.attributes().integer("n_targets");
  const std::size_t named = attribute_choice(node, "aggregate_function", {"SUM", "AVERAGE", "MIN", "MAX"});
  return prepare_tree_model(input,
                            {.forest = Forest::from_node_ids(node, "target", input.columns, targets),
                             .targets = targets,
                             .aggregate = std::array{sum, average, min, max}[named],
                             .transform = post_transform_of(node),
                             .base = real_list(node, "base_values")},
                            DType::float32);
}

template <typename Code>
Code coded_attribute(const NodeView& node, std::string_view name, Code fallback, Code last) {
  const std::int64_t code = node.attributes().integer(name, static_cast<std::int64_t>(fallback));
  require(code >= 0 && code <= static_cast<std::int64_t>(last), "the attribute ", name, " cannot be ", code);
  return static_cast<Code>(code);
}

Prepared prepare_tree_ensemble(const NodeView& node) {
  require(is_float(node.dtype(0)), "the input must be a float, not ", dtype_name(node.dtype(0)));
  const FeatureRows input(node);
  const Index targets = node.attributes().integer("n_targets");
  return prepare_tree_model(
      input,
      {.forest = Forest::from_positions(node, input.columns, targets),
       .targets = targets,
       .aggregate = coded_attribute(node, "aggregate_function", TreeAggregate::sum, TreeAggregate::max),
       .transform = coded_attribute(node, "post_transform", PostTransform::none, PostTransform::probit)},
      node.dtype(0));
}

}  // namespace

void register_tree_ensembles(Registry& registry) {
  registry.add({.name = "ai.onnx.ml::TreeEnsembleClassifier",
                .prepare = prepare_tree_classifier,
                .known_attributes = {"nodes_hitrates", "nodes_hitrates_as_tensor"}});
  registry.add({.name = "ai.onnx.ml::TreeEnsembleRegressor",
                .prepare = prepare_tree_regressor,
                .known_attributes = {"nodes_hitrates", "nodes_hitrates_as_tensor"}});
  registry.add({.name = "ai.onnx.ml::TreeEnsemble",
                .prepare = prepare_tree_ensemble,
                .known_attributes = {"nodes_hitrates"}});
}

}  // namespace nnpa::ops
