// Looks for the most beneficial recipe whose measured error is within a target.
#pragma once

#include <cmath>

#include "nnpa/runtime/studies/quantize/frontier.hpp"
#include "nnpa/runtime/studies/quantize/trials.hpp"

namespace nnpa::quantizer {

/// The frontier's estimates only say which recipes to try. What it returns has been run.
class Search {
 public:
  Search(const Rewriter& rewriter, Frontier& frontier, const Trials& trials, const Samples& samples,
         Progress progress)
      : rewriter_(rewriter),
        frontier_(frontier),
        trials_(trials),
        samples_(samples),
        progress_(std::move(progress)) {}

  struct Target {
    /// On the calibration samples.
    double error = 0;
    /// A limit on the frontier's estimate as well, since on a few samples errors may cancel by luck.
    double estimate = HUGE_VAL;
    /// The held-out samples are not looked at unless this is finite.
    double held_out = HUGE_VAL;
  };

  /// The recipe is empty if none was found.
  Recipe best_within(Target target);
  double error(const Recipe& recipe);
  /// It is zero if no samples are held out.
  double held_out_error(const Recipe& recipe);
  /// Among the recipes that were run on the held-out samples or, if none was, among all that were run.
  double least_error() const;

 private:
  void measure_sensitivities();
  bool fits(const Recipe& recipe, Target target);
  Recipe bisect(Target target);
  Recipe add_leftovers(Recipe recipe, Target target);

  const Rewriter& rewriter_;
  Frontier& frontier_;
  const Trials& trials_;
  const Samples& samples_;
  Progress progress_;
  std::map<Recipe, double> errors_, held_out_errors_;
  bool knows_sensitivities_ = false;
  /// Of one input set.
  std::uint64_t multiply_adds_ = 0;
};

}  // namespace nnpa::quantizer
