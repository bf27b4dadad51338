// Smooths the input of every product of a model, and quantizes nothing.
#pragma once

#include "nnpa/runtime/studies/quantize/rewriter.hpp"
#include "support/sketch.hpp"

namespace nnpa::test {

struct Smoothed {
  std::shared_ptr<const Graph> graph;
  /// The inputs that were smoothed, and those among them that needed no nodes for it.
  int inputs = 0, folded = 0;
  /// The worst output's, against the original's, in fp32.
  double error = 0;
};

inline Smoothed smooth_all(const Model& model, const Inputs& samples, const Inputs& others, int opset = 21) {
  using namespace quantizer;
  const SessionOptions on_host{.mode = Mode::functional, .placement = Placement::host};
  const GraphIndex index(std::make_shared<Graph>(model.graph()));
  std::vector<Product> products;
  for (const Node* node : index.nodes()) {
    if (const std::optional<Product> product = as_product(index, *node)) products.push_back(*product);
  }
  const Progress ignore = [](double) {};
  const InputSets sets{1, [&](std::size_t) { return samples; }};
  const Rewriter rewriter(index, opset, products, calibrate(index, opset, products, sets, on_host, ignore),
                          ignore);

  Smoothed result;
  Recipe recipe = rewriter.empty_recipe();
  std::ranges::fill(recipe.weights, Weights::per_channel);
  for (std::size_t group = 0; group < rewriter.groups().size(); ++group) {
    if (!rewriter.smoothing(group)) continue;
    recipe.smoothed[group] = true;
    ++result.inputs;
    result.folded += rewriter.folds(recipe, group) ? 1 : 0;
  }
  result.graph = rewriter.smoothed(recipe);

  const std::vector<Output> want = Session(model, on_host).run(others);
  const std::vector<Output> got = Session(Model(result.graph, "smoothed"), on_host).run(others);
  for (std::size_t i = 0; i < want.size(); ++i) {
    const double error = relative_error(got[i].tensor.to_doubles(), want[i].tensor.to_doubles());
    result.error = std::isnan(error) ? INFINITY : std::max(result.error, error);
  }
  return result;
}

}  // namespace nnpa::test
