// Trades the estimated benefit of quantizing against the estimated error. Nothing here runs a model.
#pragma once

#include "nnpa/runtime/studies/quantize/rewriter.hpp"

namespace nnpa::quantizer {

/// These add up. They are shares of the model's time or, where all the s8 is wanted, of its multiply-adds.
struct Benefits {
  std::vector<ByWeights> products;
  /// For each group, if its smoothing has nodes of its own.
  std::vector<double> smoothing_costs;
};

class Frontier {
 public:
  Frontier(const Rewriter& rewriter, Benefits benefits);

  /// Whether any way to quantize the product has a benefit.
  bool can_pay(std::size_t product) const;
  double benefit(const Recipe& recipe) const;
  /// Independent errors add up as squares.
  double squared_error(const Recipe& recipe) const;

  /// The recipe with one more product, quantized as accurately as can be.
  Recipe with_accurate(const Recipe& recipe, std::size_t product) const;
  /// The same, in the most accurate way that still has a benefit. Nothing if there is none.
  std::optional<Recipe> with_paying(const Recipe& recipe, std::size_t product) const;

  /// Scales the estimates of these products' errors, so that together, each as `with_accurate` has it, they
  /// give what was measured.
  void set_sensitivity(std::span<const std::size_t> products, double measured_error);

  /// The best recipes as the price of error rises, from the most beneficial to the most accurate.
  std::vector<Recipe> recipes() const;

 private:
  struct Estimate {
    std::size_t group = 0;
    ByWeights plain_noise, smoothed_noise;
    /// How much of the product's noise shows in the model's squared relative error.
    double sensitivity = 0;

    double noise(bool smoothed, Weights kind) const {
      return (smoothed ? smoothed_noise : plain_noise).of(kind);
    }
  };

  /// The ways to add a product, the most accurate first.
  std::vector<Recipe> additions(const Recipe& recipe, std::size_t product) const;
  double group_benefit(const Recipe& recipe, std::size_t group) const;
  double group_error(const Recipe& recipe, std::size_t group) const;
  void choose_for_group(Recipe& recipe, std::size_t group, double price) const;

  const Rewriter& rewriter_;
  Benefits benefits_;
  std::vector<Estimate> estimates_;
};

}  // namespace nnpa::quantizer
