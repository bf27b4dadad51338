// SVMClassifier and SVMRegressor. Their attributes follow LIBSVM's model.
#include <cmath>
#include <numeric>

#include "nnpa/runtime/ops/ml/scores.hpp"
#include "nnpa/runtime/ops/support/checks.hpp"

namespace nnpa::ops {
namespace {

// Without support vectors, the rows of `coefficients` stand in for them under a linear kernel.
struct SupportVectorModel {
  enum KernelType : std::uint8_t { linear, polynomial, radial, sigmoid };

  SupportVectorModel(const NodeView& node, Index vector_count, Index linear_rows)
      : features(FeatureRows(node).columns),
        has_vectors(vector_count > 0),
        count(has_vectors ? vector_count : linear_rows),
        vectors(node.attributes().floats(has_vectors ? "support_vectors" : "coefficients")),
        coefficients(node.attributes().floats("coefficients")),
        rho(node.attributes().floats("rho")),
        parameters(node.attributes().floats("kernel_params")),
        transform(post_transform_of(node)) {
    if (has_vectors)
      type = static_cast<KernelType>(
          attribute_choice(node, "kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"}));
    require(multiply_sizes(count, features) == std::ssize(vectors), vectors.size(), " values do not make ",
            count, " vectors of ", features, " features");
    require(!rho.empty(), "the attribute rho is missing");
    parameters.resize(3);
  }

  double similarity(const double* x, Index vector) const {
    const float* v = vectors.data() + vector * features;
    const double gamma = parameters[0], offset = parameters[1], degree = parameters[2];
    const Index length = features;
    double sum = 0;
    if (type == radial) {
#pragma omp simd reduction(+ : sum)
      for (Index i = 0; i < length; ++i) sum += (x[i] - v[i]) * (x[i] - v[i]);
      return std::exp(-gamma * sum);
    }
#pragma omp simd reduction(+ : sum)
    for (Index i = 0; i < length; ++i) sum += x[i] * v[i];
    if (type == linear) return sum;
    return type == polynomial ? std::pow(gamma * sum + offset, degree) : std::tanh(gamma * sum + offset);
  }

  std::vector<Cost> cost(Index rows) const {
    return {{HostKernel::matmul_fp32, multiply_sizes(rows, std::ssize(vectors))},
            {type == linear ? HostKernel::arithmetic : HostKernel::exp, multiply_sizes(rows, count)}};
  }

  Index features;
  bool has_vectors;
  Index count;
  Floats vectors, coefficients, rho, parameters;
  PostTransform transform;
  KernelType type = linear;
};

// Class probabilities p from the k x k pairwise ones r: the second method of Wu, Lin and Weng (2004), which
// minimises p'Qp one coordinate at a time. It stops where LIBSVM does, so as to give scikit-learn's answers.
void couple_pairs(Index k, const double* r, double* q, double* p) {
  for (Index i = 0; i < k; ++i) {
    double diagonal = 0;
    for (Index j = 0; j < k; ++j) {
      if (j == i) continue;
      q[i * k + j] = -r[j * k + i] * r[i * k + j];
      diagonal += r[j * k + i] * r[j * k + i];
    }
    q[i * k + i] = diagonal;
  }
  std::fill_n(p, k, 1.0 / static_cast<double>(k));
  const auto gradient = [&](Index i) { return std::inner_product(p, p + k, q + i * k, 0.0); };
  const auto objective = [&] {
    double sum = 0;
    for (Index i = 0; i < k; ++i) sum += p[i] * gradient(i);
    return sum;
  };
  for (int sweep = 0; sweep < 100; ++sweep) {
    double level = objective(), worst = 0;
    for (Index i = 0; i < k; ++i) worst = std::max(worst, std::abs(gradient(i) - level));
    if (worst < 0.005 / static_cast<double>(k)) return;
    for (Index i = 0; i < k; ++i) {
      const double slope = gradient(i), step = (level - slope) / q[i * k + i];
      p[i] += step;
      for (Index j = 0; j < k; ++j) p[j] /= 1 + step;
      level = (level + step * (2 * slope + step * q[i * k + i])) / ((1 + step) * (1 + step));
    }
  }
}

// Every pair of classes has a decision function, and the class that wins most pairs is the label.
class OneAgainstOne {
 public:
  OneAgainstOne(const NodeView& node, const SupportVectorModel& model, Ints starts)
      : starts_(std::move(starts)),
        classes_(std::ssize(starts_) - 1),
        pairs_(classes_ * (classes_ - 1) / 2),
        slopes_(node.attributes().floats("prob_a")),
        offsets_(node.attributes().floats("prob_b")) {
    require(classes_ >= 2 && std::ssize(model.rho) >= pairs_ &&
                std::ssize(model.coefficients) == multiply_sizes(model.count, classes_ - 1),
            "rho and the coefficients do not fit ", classes_, " classes and ", model.count, " vectors");
    require(slopes_.size() == offsets_.size() && (slopes_.empty() || std::ssize(slopes_) == pairs_),
            "prob_a and prob_b must have one entry for each of the ", pairs_, " pairs of classes");
  }

  Index width() const { return slopes_.empty() && classes_ > 2 ? pairs_ : classes_; }
  Index workspace() const { return classes_ + 2 * classes_ * classes_; }

  /// Returns the winning class.
  Index decide(const SupportVectorModel& model, const double* similarities, double* scores,
               double* workspace) const {
    double *wins = workspace, *pairwise = wins + classes_;
    std::fill_n(wins, classes_, 0.0);
    const auto part = [&](Index own, Index coefficient_row) {
      return std::inner_product(similarities + starts_[own], similarities + starts_[own + 1],
                                model.coefficients.data() + coefficient_row * model.count + starts_[own],
                                0.0);
    };
    for (Index i = 0, pair = 0; i < classes_; ++i) {
      for (Index j = i + 1; j < classes_; ++j, ++pair) {
        const double decision = part(i, j - 1) + part(j, i) + model.rho[pair];
        ++wins[decision > 0 ? i : j];
        scores[pair] = decision;
        if (slopes_.empty()) continue;
        pairwise[i * classes_ + j] =
            std::clamp(1 / (1 + std::exp(decision * slopes_[pair] + offsets_[pair])), 1e-7, 1 - 1e-7);
        pairwise[j * classes_ + i] = 1 - pairwise[i * classes_ + j];
      }
    }
    if (!slopes_.empty()) {
      couple_pairs(classes_, pairwise, pairwise + classes_ * classes_, scores);
    } else if (classes_ == 2) {
      scores[1] = std::exchange(scores[0], -scores[0]);
    }
    return std::max_element(wins, wins + classes_) - wins;
  }

 private:
  /// Class i owns the vectors [starts_[i], starts_[i + 1]).
  Ints starts_;
  Index classes_, pairs_;
  Floats slopes_, offsets_;
};

Prepared prepare_svm_classifier(const NodeView& node) {
  const FeatureRows input(node);
  const ClassLabels labels(node, "classlabels_ints");
  const Index classes = labels.size();
  Ints starts = {0};
  for (const Index owned : node.attributes().ints("vectors_per_class")) {
    require(owned >= 0, "a class has ", owned, " vectors");
    starts.push_back(add_sizes(starts.back(), owned));
  }
  const SupportVectorModel model(node, starts.back(), classes);
  std::optional<OneAgainstOne> pairs;
  if (model.has_vectors) {
    require(std::ssize(starts) == classes + 1, "vectors_per_class does not fit ", classes, " classes");
    pairs.emplace(node, model, std::move(starts));
  }
  const Index width = pairs ? pairs->width() : classes, score_room = pairs ? classes * classes : classes;
  Prepared prepared{.outputs = {labels.output(input.rows), {DType::float32, {input.rows, width}}},
                    .cost = model.cost(input.rows)};
  const auto classify = [=](const KernelArgs& args, Index row, const double* x, double* buffer) {
    double *similarities = buffer, *scores = buffer + model.count;
    for (Index i = 0; i < model.count; ++i) similarities[i] = model.similarity(x, i);
    if (!pairs) std::transform(similarities, scores, scores, [&](double dot) { return dot + model.rho[0]; });
    labels.store(args, row,
                 pairs ? pairs->decide(model, similarities, scores, scores + score_room)
                       : std::max_element(scores, scores + classes) - scores);
    transform_scores(model.transform, std::span(scores, width));
    store_scores(std::span(scores, width), args.outputs[1], row);
  };
  score_each_row(prepared, input, model.count + score_room + (pairs ? pairs->workspace() : 0),
                 std::ssize(model.vectors), classify);
  return prepared;
}

Prepared prepare_svm_regressor(const NodeView& node) {
  const FeatureRows input(node);
  const SupportVectorModel model(node, node.attributes().integer("n_supports", 0), 1);
  require(!model.has_vectors || std::ssize(model.coefficients) == model.count, model.coefficients.size(),
          " coefficients do not fit ", model.count, " vectors");
  const bool one_class = node.attributes().flag("one_class");
  Prepared prepared{.outputs = {{DType::float32, {input.rows, 1}}}, .cost = model.cost(input.rows)};
  score_each_row(prepared, input, 0, std::ssize(model.vectors),
                 [=](const KernelArgs& args, Index row, const double* x, double*) {
                   double score = model.rho[0];
                   for (Index i = 0; i < model.count; ++i)
                     score += model.similarity(x, i) * (model.has_vectors ? model.coefficients[i] : 1);
                   if (one_class) score = score > 0 ? 1 : -1;
                   transform_scores(model.transform, {&score, 1});
                   args.out<float>()[row] = static_cast<float>(score);
                 });
  return prepared;
}

}  // namespace

void register_support_vectors(Registry& registry) {
  registry.add({.name = "ai.onnx.ml::SVMClassifier",
                .prepare = prepare_svm_classifier,
                .known_attributes = {"kernel_type", "prob_a", "prob_b", "support_vectors"}});
  registry.add({.name = "ai.onnx.ml::SVMRegressor",
                .prepare = prepare_svm_regressor,
                .known_attributes = {"kernel_type", "support_vectors"}});
}

}  // namespace nnpa::ops
