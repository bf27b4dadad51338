#include "nnpa/runtime/studies/quantize/benefits.hpp"

#include "nnpa/runtime/graph/hash.hpp"
#include "nnpa/runtime/studies/compile_options.hpp"

namespace nnpa::quantizer {
namespace {

class BenefitMeter {
 public:
  BenefitMeter(const Rewriter& rewriter, const std::map<std::string, Eligibility>& eligibility,
               const Trials& trials)
      : rewriter_(rewriter), eligibility_(eligibility), trials_(trials), paying_(rewriter.empty_recipe()) {}

  /// Call it for every product, before the others.
  void time_alone(std::size_t group, std::size_t member) {
    const Recipe floats = rewriter_.empty_recipe();
    Recipe alone = floats;
    alone.weights[member] = Weights::per_tensor;
    const std::optional<double> saved = share_saved(Change::quantize, group, member, floats, alone);
    if (!saved) return;
    saved_[member] = *saved;
    if (*saved > 0 || wants_all_s8()) paying_.weights[member] = Weights::per_tensor;
  }

  ByWeights of_product(std::size_t group, std::size_t member) {
    if (paying_.weights[member] == Weights::floats) return {};
    // Scales by channel are free before a float product, so they are timed with the others in s8 too.
    Recipe by_channel = paying_;
    by_channel.weights[member] = Weights::per_channel;
    const double cost =
        -share_saved(Change::scale_by_channel, group, member, paying_, by_channel).value_or(0);
    const auto benefit = [&](double saved) {
      return wants_all_s8() ? eligibility_of(member).share * (1 + kWeightOfTime * std::max(saved, -1.0))
                            : saved;
    };
    return {benefit(saved_[member]), benefit(saved_[member] - std::max(cost, 0.0))};
  }

  double cost_of_smoothing(std::size_t group) {
    const std::vector<std::size_t>& members = rewriter_.groups()[group].members;
    const auto member = std::ranges::find_if(
        members, [&](std::size_t each) { return paying_.weights[each] != Weights::floats; });
    if (!rewriter_.smoothing(group) || member == members.end()) return 0;
    Recipe plain = rewriter_.empty_recipe();
    plain.weights[*member] = Weights::per_tensor;
    Recipe smoothed = plain;
    smoothed.smoothed[group] = true;
    if (rewriter_.folds(smoothed, group)) return 0;
    const double cost =
        std::max(-share_saved(Change::smooth, group, *member, plain, smoothed).value_or(0), 0.0);
    return wants_all_s8() ? eligibility_of(*member).share * kWeightOfTime * std::min(cost, 1.0) : cost;
  }

 private:
  enum class Change : std::uint8_t { quantize, scale_by_channel, smooth };

  /// Where all the s8 is wanted, time only decides among the ways to quantize the same products.
  static constexpr double kWeightOfTime = 0.01;

  bool wants_all_s8() const { return trials_.options().placement == Placement::device; }
  const Eligibility& eligibility_of(std::size_t member) const {
    return eligibility_.at(rewriter_.products()[member].node->name);
  }

  double seconds(const Recipe& recipe, std::size_t set) {
    const auto [entry, is_new] = seconds_.try_emplace({recipe, set});
    if (is_new) entry->second = trials_.time(rewriter_.quantized(recipe), set).simulated.total_s;
    return entry->second;
  }

  /// Equal for products that do the same work between the same kinds of node, as in a repeated layer.
  std::uint64_t likeness(std::size_t group, std::size_t member) const {
    const Product& product = rewriter_.products()[member];
    Hash hash;
    hash.add(product.node->op).add(product.node->attributes.identity()).add(product.weights.shape());
    hash.add(rewriter_.groups()[group].statistics.shape).add(eligibility_of(member).set);
    const GraphIndex& index = rewriter_.index();
    if (const Node* before = index.producer(product.node->inputs[0])) hash.add(before->op);
    constexpr int kNodesAfter = 2;
    const Node* after = product.node;
    for (int i = 0; i < kNodesAfter && (after = index.first_reader(after->outputs.at(0))) != nullptr; ++i)
      hash.add(after->op);
    return hash.value();
  }

  /// As a share of the float model's time. It gives nothing if the stack would not multiply the codes.
  std::optional<double> share_saved(Change change, std::size_t group, std::size_t member,
                                    const Recipe& before, const Recipe& after) {
    const auto [entry, is_new] = by_likeness_.try_emplace({change, likeness(group, member)});
    if (!is_new) return entry->second;
    const std::size_t set = eligibility_of(member).set;
    const Report report = trials_.time(rewriter_.quantized(after), set);
    seconds_[{after, set}] = report.simulated.total_s;
    const auto line =
        std::ranges::find(report.nodes, rewriter_.products()[member].node->name, &NodeReport::name);
    if (line != report.nodes.end() && line->precision == "s8")
      entry->second = (seconds(before, set) - seconds(after, set)) / seconds(rewriter_.empty_recipe(), set);
    return entry->second;
  }

  const Rewriter& rewriter_;
  const std::map<std::string, Eligibility>& eligibility_;
  const Trials& trials_;
  /// It has every product that is worth quantizing, in the quickest way.
  Recipe paying_;
  /// By product, when it alone is in s8.
  std::map<std::size_t, double> saved_;
  std::map<std::pair<Recipe, std::size_t>, double> seconds_;
  std::map<std::pair<Change, std::uint64_t>, std::optional<double>> by_likeness_;
};

}  // namespace

std::optional<std::map<std::string, Eligibility>> find_eligibility(const std::shared_ptr<const Graph>& graph,
                                                                   const Trials& trials,
                                                                   const Progress& progress) {
  SessionOptions options = with_compile_options(trials.options());
  options.mode = Mode::timing;
  options.stack = StackKind::nnpa_sim;
  options.quantization = Quantization{.symmetric_activations = true,
                                      .op_types = options.quantization.value_or(Quantization()).op_types};
  std::optional<Session> session;
  try {
    session.emplace(Model(graph, "eligibility"), options);
  } catch (const Error&) {
    // The same options have opened the float model, so it is the quantization that is refused.
    return std::nullopt;
  }

  std::map<std::string, Eligibility> eligibility;
  const InputSets& sets = trials.sets();
  for (std::size_t set = 0; set < sets.count; ++set) {
    session->run(sets.load(set), {.progress = step_of(progress, set, sets.count)});
    const Report report = session->report();
    for (const NodeReport& node : report.nodes) {
      if (node.macs.total() == 0) continue;
      const bool qualifies = node.unit == "nnpa" || options.placement != Placement::device;
      const double share = static_cast<double>(node.macs.total()) / static_cast<double>(report.macs.total());
      eligibility.emplace(node.name, Eligibility{set, share, node.precision == "s8" && qualifies});
    }
  }
  return eligibility;
}

Benefits measure_benefits(const Rewriter& rewriter, const std::map<std::string, Eligibility>& eligibility,
                          const Trials& trials, const Progress& progress) {
  BenefitMeter meter(rewriter, eligibility, trials);
  const std::vector<InputGroup>& groups = rewriter.groups();
  Benefits benefits{std::vector<ByWeights>(rewriter.products().size())};
  for (std::size_t group = 0; group < groups.size(); ++group) {
    for (const std::size_t member : groups[group].members) meter.time_alone(group, member);
    step_of(progress, group, 2 * groups.size())(1);
  }
  for (std::size_t group = 0; group < groups.size(); ++group) {
    for (const std::size_t member : groups[group].members)
      benefits.products[member] = meter.of_product(group, member);
    benefits.smoothing_costs.push_back(meter.cost_of_smoothing(group));
    step_of(progress, groups.size() + group, 2 * groups.size())(1);
  }
  return benefits;
}

}  // namespace nnpa::quantizer
