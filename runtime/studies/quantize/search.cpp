#include "nnpa/runtime/studies/quantize/search.hpp"

#include <cmath>
#include <ranges>

namespace nnpa::quantizer {
namespace {

/// A probe runs the model with a few products in s8. These bound the number of probes and the work of each.
constexpr std::size_t kMostProbes = 48;
constexpr double kMultiplyAddsOfAProbe = 5e10;
/// How many products that the bisection left out may be tried one by one.
constexpr std::size_t kMostLeftoversTried = 8;

/// How the search's progress is shared: the first trial, the probes, and the usual number of later trials.
constexpr double kProbesStart = 0.05, kProbesEnd = 0.55;
constexpr std::size_t kUsualTrials = 8 + kMostLeftoversTried;

}  // namespace

double Search::error(const Recipe& recipe) {
  if (const auto known = errors_.find(recipe); known != errors_.end()) return known->second;
  const Progress progress =
      errors_.empty() ? stretch_of(progress_, 0, kProbesStart)
                      : step_of(stretch_of(progress_, kProbesEnd, 1), errors_.size() - 1, kUsualTrials);
  Session session = trials_.open(rewriter_.quantized(recipe), Mode::functional);
  const PathAccuracy path = samples_.calibration.measure(session, progress);
  multiply_adds_ = path.report.macs.total();
  return errors_[recipe] = path.error();
}

double Search::held_out_error(const Recipe& recipe) {
  if (samples_.held_out.samples == 0) return 0;
  if (const auto known = held_out_errors_.find(recipe); known != held_out_errors_.end()) return known->second;
  Session session = trials_.open(rewriter_.quantized(recipe), Mode::functional);
  // It adds nothing to the share that is done, but may be cancelled.
  return held_out_errors_[recipe] = samples_.held_out.measure(session, stretch_of(progress_, 0, 0)).error();
}

double Search::least_error() const {
  return std::ranges::min((held_out_errors_.empty() ? errors_ : held_out_errors_) | std::views::values);
}

// How far a product's own error reaches the outputs differs a thousandfold within one model. The probes run
// on the host, where nothing else adds any error.
void Search::measure_sensitivities() {
  std::vector<std::size_t> paying;
  for (std::size_t product = 0; product < rewriter_.products().size(); ++product) {
    if (frontier_.can_pay(product)) paying.push_back(product);
  }
  const std::size_t probes = std::min(paying.size(), kMostProbes);
  const auto sets =
      static_cast<std::size_t>(1 + kMultiplyAddsOfAProbe / static_cast<double>(multiply_adds_ + 1));
  for (std::size_t probe = 0; probe < probes; ++probe) {
    const std::size_t first = probe * paying.size() / probes, end = (probe + 1) * paying.size() / probes;
    const auto products = std::span(paying).subspan(first, end - first);
    Recipe recipe = rewriter_.empty_recipe();
    for (const std::size_t product : products) recipe = frontier_.with_accurate(recipe, product);
    Session session(Model(rewriter_.quantized(recipe), "probe"), trials_.host_options());
    const Progress progress = step_of(stretch_of(progress_, kProbesStart, kProbesEnd), probe, probes);
    frontier_.set_sensitivity(products, samples_.calibration.measure(session, progress, sets).error());
  }
  knows_sensitivities_ = true;
}

bool Search::fits(const Recipe& recipe, Target target) {
  return frontier_.squared_error(recipe) <= target.estimate * target.estimate &&
         error(recipe) <= target.error &&
         (std::isinf(target.held_out) || held_out_error(recipe) <= target.held_out);
}

Recipe Search::bisect(Target target) {
  std::vector<Recipe> recipes = frontier_.recipes();
  recipes.push_back(rewriter_.empty_recipe());
  std::size_t first = 0, fitting = recipes.size() - 1;
  while (first < fitting) {
    const std::size_t middle = (first + fitting) / 2;
    if (fits(recipes[middle], target)) {
      fitting = middle;
    } else {
      first = middle + 1;
    }
  }
  return recipes[fitting];
}

Recipe Search::add_leftovers(Recipe recipe, Target target) {
  const auto added_error = [&](const Recipe& larger) {
    return frontier_.squared_error(larger) - frontier_.squared_error(recipe);
  };
  std::multimap<double, std::size_t> by_error_for_benefit;
  for (std::size_t product = 0; product < recipe.weights.size(); ++product) {
    if (recipe.weights[product] != Weights::floats) continue;
    if (const std::optional<Recipe> larger = frontier_.with_paying(recipe, product)) {
      by_error_for_benefit.emplace(
          added_error(*larger) / (frontier_.benefit(*larger) - frontier_.benefit(recipe)), product);
    }
  }
  std::size_t tried = 0;
  for (const std::size_t product : by_error_for_benefit | std::views::values) {
    const std::optional<Recipe> larger = frontier_.with_paying(recipe, product);
    // The estimates are rough, so only what they put far beyond the target goes untried.
    constexpr double kHopeless = 1.25;
    if (!larger || (!recipe.is_empty() && std::pow(error(recipe), 2) + added_error(*larger) >
                                              std::pow(kHopeless * target.error, 2)))
      continue;
    if (fits(*larger, target)) recipe = *larger;
    if (++tried == kMostLeftoversTried) break;
  }
  return recipe;
}

Recipe Search::best_within(Target target) {
  const std::vector<Recipe> recipes = frontier_.recipes();
  if (recipes.empty()) return rewriter_.empty_recipe();
  // If the most beneficial of all fits, the estimates need not be measured, nor heeded.
  if (fits(recipes.front(), {.error = target.error, .held_out = target.held_out})) return recipes.front();
  if (!knows_sensitivities_) measure_sensitivities();
  return add_leftovers(bisect(target), target);
}

}  // namespace nnpa::quantizer
