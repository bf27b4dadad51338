// Makes the QDQ graph for a choice of precisions.
#pragma once

#include <compare>

#include "nnpa/runtime/studies/quantize/smoothing.hpp"

namespace nnpa::quantizer {

struct Recipe {
  /// For each product.
  std::vector<Weights> weights;
  /// For each group. It is false for one that has no product in s8.
  std::vector<bool> smoothed;

  bool is_empty() const;
  auto operator<=>(const Recipe&) const = default;
};

class Rewriter {
 public:
  /// The groups are calibrated and sound, and hold every product.
  Rewriter(const GraphIndex& index, int opset, std::vector<Product> products, std::vector<InputGroup> groups,
           const Progress& progress);

  const GraphIndex& index() const { return index_; }
  const std::vector<Product>& products() const { return products_; }
  const std::vector<InputGroup>& groups() const { return groups_; }
  const std::optional<Smoothing>& smoothing(std::size_t group) const { return smoothings_[group]; }

  Recipe empty_recipe() const;
  /// Whether the group's smoothing would need no nodes of its own.
  bool folds(const Recipe& recipe, std::size_t group) const;

  /// The float graph, with the recipe's smoothing alone. It computes what the original does.
  std::shared_ptr<const Graph> smoothed(const Recipe& recipe) const;
  std::shared_ptr<const Graph> quantized(const Recipe& recipe) const;

 private:
  std::vector<const Product*> chosen_in(const Recipe& recipe, std::size_t group) const;
  void smooth(GraphEditor& editor, const Recipe& recipe) const;
  void quantize_weights(GraphEditor& editor, const Product& product, Weights kind, float input_step) const;
  const Floats& channel_peaks(const Product& product, const Tensor& weights) const;

  const GraphIndex& index_;
  int opset_;
  std::vector<Product> products_;
  std::vector<InputGroup> groups_;
  std::vector<std::optional<Smoothing>> smoothings_;
  /// By the weights' identity. A search makes many graphs, and most of their weights are the same.
  mutable std::map<std::uint64_t, Floats> peaks_;
};

}  // namespace nnpa::quantizer
