#include "nnpa/runtime/studies/quantize/survey.hpp"

#include "nnpa/runtime/graph/hash.hpp"
#include "nnpa/runtime/studies/compile_options.hpp"

namespace nnpa::quantizer {
namespace {

class BenefitMeter {
 public:
  BenefitMeter(const Rewriter& rewriter, const std::map<std::string, Sighting>& sightings,
               const Trials& trials)
      : rewriter_(rewriter), sightings_(sightings), trials_(trials) {}

  double of_product(std::size_t group, std::size_t member, Weights kind) {
    const std::optional<double> saved = share_saved(group, member, kind, /*smoothed=*/false);
    if (!saved) return 0;
    return wants_all_s8() ? sighting(member).share * (1 + kWeightOfTime * std::max(*saved, -1.0)) : *saved;
  }

  double cost_of_smoothing(std::size_t group) {
    const std::size_t member = rewriter_.groups()[group].members[0];
    const auto saved = [&](bool smoothed) {
      return share_saved(group, member, Weights::per_tensor, smoothed).value_or(0);
    };
    // If the group's only product can fold its smoothing, that is what is timed, and it costs nothing.
    const double cost = rewriter_.smoothing(group) ? std::max(saved(false) - saved(true), 0.0) : 0;
    return wants_all_s8() ? sighting(member).share * kWeightOfTime * std::min(cost, 1.0) : cost;
  }

 private:
  /// Where all the s8 is wanted, time only decides among the ways to quantize the same products.
  static constexpr double kWeightOfTime = 0.01;

  bool wants_all_s8() const { return trials_.options().placement == Placement::device; }
  const Sighting& sighting(std::size_t member) const {
    return sightings_.at(rewriter_.products()[member].node->name);
  }

  /// As a share of the float model's time. It gives nothing if the stack would not multiply the codes.
  std::optional<double> share_saved(std::size_t group, std::size_t member, Weights kind, bool smoothed) {
    const Product& product = rewriter_.products()[member];
    const std::size_t set = sighting(member).set;
    Recipe recipe = rewriter_.empty_recipe();
    if (!float_seconds_.contains(set))
      float_seconds_[set] = trials_.time(rewriter_.quantized(recipe), set).simulated.total_s;
    recipe.weights[member] = kind;
    recipe.smoothed[group] = smoothed;

    Hash likeness;
    likeness.add(product.node->op).add(product.node->attributes.identity()).add(product.weights.shape());
    likeness.add(rewriter_.groups()[group].statistics.shape).add(set);
    likeness.add(static_cast<int>(kind)).add(smoothed ? (rewriter_.folds(recipe, group) ? 2 : 1) : 0);
    const auto [entry, is_new] = saved_.try_emplace(likeness.value());
    if (!is_new) return entry->second;
    const Report report = trials_.time(rewriter_.quantized(recipe), set);
    const NodeReport& line = *std::ranges::find(report.nodes, product.node->name, &NodeReport::name);
    if (line.precision == "s8") entry->second = 1 - report.simulated.total_s / float_seconds_[set];
    return entry->second;
  }

  const Rewriter& rewriter_;
  const std::map<std::string, Sighting>& sightings_;
  const Trials& trials_;
  std::map<std::size_t, double> float_seconds_;
  std::map<std::uint64_t, std::optional<double>> saved_;
};

}  // namespace

std::optional<std::map<std::string, Sighting>> survey(const std::shared_ptr<const Graph>& graph,
                                                      const Trials& trials, const Progress& progress) {
  SessionOptions options = with_compile_options(trials.options());
  options.mode = Mode::timing;
  options.stack = StackKind::nnpa_sim;
  options.quantization = Quantization{.symmetric_activations = true,
                                      .op_types = options.quantization.value_or(Quantization()).op_types};
  std::optional<Session> session;
  try {
    session.emplace(Model(graph, "survey"), options);
  } catch (const Error&) {
    // The same options have opened the float model, so it is the quantization that is refused.
    return std::nullopt;
  }

  std::map<std::string, Sighting> sightings;
  const InputSets& sets = trials.sets();
  for (std::size_t set = 0; set < sets.count; ++set) {
    session->run(sets.load(set), {.progress = step_of(progress, set, sets.count)});
    const Report report = session->report();
    for (const NodeReport& node : report.nodes) {
      if (node.macs.total() == 0) continue;
      const bool qualifies = node.unit == "nnpa" || options.placement != Placement::device;
      const double share = static_cast<double>(node.macs.total()) / static_cast<double>(report.macs.total());
      sightings.emplace(node.name, Sighting{set, share, node.precision == "s8" && qualifies});
    }
  }
  return sightings;
}

Benefits measure_benefits(const Rewriter& rewriter, const std::map<std::string, Sighting>& sightings,
                          const Trials& trials, const Progress& progress) {
  BenefitMeter meter(rewriter, sightings, trials);
  const std::vector<InputGroup>& groups = rewriter.groups();
  Benefits benefits{std::vector<ByWeights>(rewriter.products().size())};
  for (std::size_t group = 0; group < groups.size(); ++group) {
    for (const std::size_t member : groups[group].members) {
      benefits.products[member] = {meter.of_product(group, member, Weights::per_tensor),
                                   meter.of_product(group, member, Weights::per_channel)};
    }
    benefits.smoothing_costs.push_back(meter.cost_of_smoothing(group));
    progress(static_cast<double>(group + 1) / static_cast<double>(groups.size()));
  }
  return benefits;
}

}  // namespace nnpa::quantizer
