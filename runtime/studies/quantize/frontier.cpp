#include "nnpa/runtime/studies/quantize/frontier.hpp"

#include <cmath>

namespace nnpa::quantizer {
namespace {

/// No product is taken to be harmless, nor to do more harm than losing the result a hundred times over.
constexpr double kLeastError = 1e-5, kMostError = 100;

}  // namespace

Frontier::Frontier(const Rewriter& rewriter, Benefits benefits)
    : rewriter_(rewriter), benefits_(std::move(benefits)), estimates_(rewriter.products().size()) {
  for (std::size_t group = 0; group < rewriter.groups().size(); ++group) {
    for (const std::size_t member : rewriter.groups()[group].members) {
      const auto noise = [&](const ChannelMap& map) {
        return rounding_noise(rewriter.products()[member], rewriter.groups()[group].statistics, map);
      };
      const ByWeights plain = noise({});
      estimates_[member] = {group, plain,
                            rewriter.smoothing(group) ? noise(rewriter.smoothing(group)->map) : plain};
      // Until they are measured, all products are taken to do the same harm.
      constexpr double kUsualError = 0.01;
      set_sensitivity({&member, 1}, kUsualError);
    }
  }
}

bool Frontier::can_pay(std::size_t product) const {
  return benefits_.products[product].per_tensor > 0 || benefits_.products[product].per_channel > 0;
}

double Frontier::group_benefit(const Recipe& recipe, std::size_t group) const {
  double sum =
      recipe.smoothed[group] && !rewriter_.folds(recipe, group) ? -benefits_.smoothing_costs[group] : 0;
  for (const std::size_t member : rewriter_.groups()[group].members)
    sum += benefits_.products[member].of(recipe.weights[member]);
  return sum;
}

double Frontier::group_error(const Recipe& recipe, std::size_t group) const {
  double sum = 0;
  for (const std::size_t member : rewriter_.groups()[group].members) {
    const Estimate& estimate = estimates_[member];
    sum += estimate.sensitivity * estimate.noise(recipe.smoothed[group], recipe.weights[member]);
  }
  return sum;
}

double Frontier::benefit(const Recipe& recipe) const {
  double sum = 0;
  for (std::size_t group = 0; group < recipe.smoothed.size(); ++group) sum += group_benefit(recipe, group);
  return sum;
}

double Frontier::squared_error(const Recipe& recipe) const {
  double sum = 0;
  for (std::size_t group = 0; group < recipe.smoothed.size(); ++group) sum += group_error(recipe, group);
  return sum;
}

std::vector<Recipe> Frontier::additions(const Recipe& recipe, std::size_t product) const {
  const std::size_t group = estimates_[product].group;
  std::vector<Recipe> ways;
  for (const bool smoothed : {false, true}) {
    for (const Weights kind : {Weights::per_tensor, Weights::per_channel}) {
      if (smoothed && !rewriter_.smoothing(group)) continue;
      Recipe& way = ways.emplace_back(recipe);
      way.weights[product] = kind;
      way.smoothed[group] = smoothed;
    }
  }
  std::ranges::stable_sort(ways, {}, [&](const Recipe& way) { return group_error(way, group); });
  return ways;
}

Recipe Frontier::with_accurate(const Recipe& recipe, std::size_t product) const {
  return additions(recipe, product).front();
}

std::optional<Recipe> Frontier::with_paying(const Recipe& recipe, std::size_t product) const {
  for (Recipe& way : additions(recipe, product)) {
    if (benefit(way) > benefit(recipe)) return std::move(way);
  }
  return std::nullopt;
}

void Frontier::set_sensitivity(std::span<const std::size_t> products, double measured_error) {
  const double share =
      std::pow(std::clamp(measured_error, kLeastError, kMostError), 2) / static_cast<double>(products.size());
  for (const std::size_t product : products) {
    Estimate& estimate = estimates_[product];
    const double least = std::min(estimate.plain_noise.per_channel, estimate.smoothed_noise.per_channel);
    estimate.sensitivity = least > 0 ? share / least : 0;
  }
}

void Frontier::choose_for_group(Recipe& recipe, std::size_t group, double price) const {
  const std::vector<std::size_t>& members = rewriter_.groups()[group].members;
  // Given the smoothing, each product decides alone. Only if all take part may the smoothing be free.
  const auto arrange = [&](bool smoothed, bool takes_all) {
    recipe.smoothed[group] = smoothed;
    for (const std::size_t member : members) {
      const auto worth = [&](Weights kind) {
        const Estimate& estimate = estimates_[member];
        return benefits_.products[member].of(kind) -
               price * estimate.sensitivity * estimate.noise(smoothed, kind);
      };
      const Weights best = worth(Weights::per_channel) > worth(Weights::per_tensor) ? Weights::per_channel
                                                                                    : Weights::per_tensor;
      recipe.weights[member] = can_pay(member) && (takes_all || worth(best) > 0) ? best : Weights::floats;
    }
    return group_benefit(recipe, group) - price * group_error(recipe, group);
  };
  const double plain = arrange(false, false);
  if (!rewriter_.smoothing(group)) return;
  const double some = arrange(true, false), all = arrange(true, true);
  arrange(std::max(some, all) > plain, all > std::max(some, plain));
}

std::vector<Recipe> Frontier::recipes() const {
  // The prices run from one at which no error counts to one at which the least error outweighs any benefit.
  constexpr double kLowestPrice = 1e-9, kHighestPrice = 1e12, kStep = 1.02;
  const auto steps = static_cast<int>(std::log(kHighestPrice / kLowestPrice) / std::log(kStep));
  std::vector<Recipe> found;
  Recipe recipe = rewriter_.empty_recipe();
  for (int step = 0; step <= steps; ++step) {
    for (std::size_t group = 0; group < recipe.smoothed.size(); ++group)
      choose_for_group(recipe, group, kLowestPrice * std::pow(kStep, step));
    if (recipe.is_empty()) break;
    if (found.empty() || found.back() != recipe) found.push_back(recipe);
  }
  return found;
}

}  // namespace nnpa::quantizer
