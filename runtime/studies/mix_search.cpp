// Starts with every node at its fastest precision, and gives up speed where it buys the most accuracy.
#include <set>

#include "nnpa/runtime/ops/operator.hpp"
#include "nnpa/runtime/session/config_file.hpp"
#include "nnpa/runtime/studies/accuracy.hpp"
#include "nnpa/runtime/studies/stand_in.hpp"

namespace nnpa {
namespace {

/// How many of the steps taken are tried back, one by one, after the bisection.
constexpr std::size_t kStepsReconsidered = 16;

/// Raises the precision of one node and those fused into it: from s8 to fp16, or from either to fp32.
struct PrecisionStep {
  std::string node;
  bool to_host = false;
  double seconds_lost = 0;
  /// Squared error removed for each second lost. Independent errors add up as squares.
  double worth = 0;
};

/// A path's figures by node. A fused group's stand under the node that carries it.
struct NodeFigures {
  explicit NodeFigures(const PathAccuracy& path) {
    for (const NodeReport& node : path.report.nodes) seconds[node.name] = node.seconds - node.layout_seconds;
    for (const NodeAccuracy& node : path.nodes)
      squared_error[node.name] = std::pow(std::min(node.introduced, 1e6), 2);
  }

  std::map<std::string, double> seconds, squared_error;
};

/// A node that only rearranges a tensor changes no value, and its best unit differs from shape to shape.
bool needs_no_pin(const NodeReport& node) {
  const bool reorders = ops::traits_of({.op = node.op}).flow == ops::Flow::reorders;
  return node.unit == "folded" || (node.fused_into.empty() && reorders);
}

class MixSearch {
 public:
  MixSearch(const Model& model, const InputSets& sets, const CompareOptions& options,
            const Comparison& comparison, double max_error)
      : model_(model), sets_(sets), options_(options), comparison_(comparison), max_error_(max_error) {
    StandIn reference(options.reference.value_or(model), model, reference_options(options.session));
    for (std::size_t set = 0; set < sets.count; ++set) expected_.push_back(reference.run(sets.load(set)));
    list_steps();
  }

  std::optional<Mix> run() {
    for (const PathAccuracy& path : comparison_.paths) {
      if (!path.is_reference_model) consider(path);
    }

    // The least number of steps that is enough. Taking them all leaves everything on the host.
    std::size_t too_few = 0, enough = steps_.size();
    if (is_enough(first_steps(0))) enough = 0;
    while (too_few + 1 < enough) {
      const std::size_t middle = (too_few + enough) / 2;
      (is_enough(first_steps(middle)) ? enough : too_few) = middle;
    }

    // A node's own error is only a guide to its effect on the outputs: some steps will have been needless.
    std::vector<PrecisionStep> taken = first_steps(enough);
    std::ranges::stable_sort(taken, std::greater(), &PrecisionStep::seconds_lost);
    for (std::size_t tried = 0, next = 0; tried < kStepsReconsidered && next < taken.size(); ++tried) {
      std::vector<PrecisionStep> fewer = taken;
      fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(next));
      if (is_enough(fewer)) {
        taken = std::move(fewer);
      } else {
        ++next;
      }
    }
    return accelerator_can_meet_limit_ ? confirm_fastest() : std::nullopt;
  }

 private:
  /// The model on the device with nothing more quantized. That is the s8 path if fp16 is a reference model's.
  const PathAccuracy& path_as_it_is() const {
    return comparison_.paths.at(comparison_.paths.at(1).is_reference_model ? 2 : 1);
  }

  void list_steps() {
    const PathAccuracy& fp16_path = path_as_it_is();
    const PathAccuracy& s8_path = comparison_.paths.back();
    NodeFigures fp32(comparison_.paths[0]), fp16(fp16_path), s8(s8_path);
    const auto add = [&](const std::string& node, bool to_host, NodeFigures& from, NodeFigures& to) {
      constexpr double kNoTime = 1e-9;
      const double lost = std::max(to.seconds[node] - from.seconds[node], kNoTime);
      steps_.push_back(
          {node, to_host, lost, std::max(from.squared_error[node] - to.squared_error[node], 0.0) / lost});
    };
    for (const NodeReport& node : s8_path.report.nodes) {
      if (node.precision != "s8" || !node.fused_into.empty() ||
          s8.seconds[node.name] >= fp16.seconds[node.name])
        continue;
      quantized_.insert(node.name);
      add(node.name, false, s8, fp16);
    }
    for (const NodeReport& node : fp16_path.report.nodes) {
      if (!node.fused_into.empty()) carriers_[node.name] = node.fused_into;
      if (node.fused_into.empty() && !needs_no_pin(node) &&
          (node.unit == "nnpa" || quantized_.contains(node.name)))
        add(node.name, true, fp16, fp32);
    }
    std::ranges::stable_sort(steps_, std::greater(), &PrecisionStep::worth);
  }

  std::vector<PrecisionStep> first_steps(std::size_t count) const {
    return {steps_.begin(), steps_.begin() + static_cast<std::ptrdiff_t>(count)};
  }

  /// Nodes that no step sends to the host are left to automatic placement.
  bool is_enough(const std::vector<PrecisionStep>& steps) {
    std::map<std::string, NodePin> pins;
    for (const NodeReport& node : path_as_it_is().report.nodes) {
      if (needs_no_pin(node)) continue;
      pins[node.name].quantize = quantized_.contains(node.name);
      if (node.unit == "host" && !quantized_.contains(node.name)) pins[node.name].on_device = false;
    }
    for (const PrecisionStep& step : steps) {
      pins[step.node].quantize = false;
      if (step.to_host) pins[step.node].on_device = false;
    }
    for (const auto& [node, carrier] : carriers_) pins[node] = pins[carrier];
    return consider(measure(pins));
  }

  SessionOptions options_with(const std::map<std::string, NodePin>& pins) const {
    SessionOptions session = reference_options(options_.session);
    session.placement = Placement::automatic;
    session.pins = pins;
    if (std::ranges::any_of(pins, [](const auto& pin) { return pin.second.quantize.value_or(false); }))
      session.quantization = options_.session.quantization.value_or(Quantization());
    return session;
  }

  PathAccuracy measure(const std::map<std::string, NodePin>& pins) {
    Session session(model_, options_with(pins));
    OutputTally tally(options_.threshold);
    const double most_runs =
        (std::log2(steps_.size() + 1) + kStepsReconsidered + 3) * static_cast<double>(sets_.count);
    for (std::size_t set = 0; set < sets_.count; ++set) {
      const std::vector<Output> got = session.run(sets_.load(set));
      tally.add(got, expected_[set], session.report());
      if (options_.progress) options_.progress(std::min(++runs_ / most_runs, 1.0));
    }
    PathAccuracy path = tally.result("mix");
    path.model = path_as_it_is().model;
    return path;
  }

  bool consider(const PathAccuracy& path) {
    if (path.error() > max_error_) return false;
    accelerator_can_meet_limit_ |=
        std::ranges::any_of(path.report.nodes, [](const NodeReport& node) { return node.unit == "nnpa"; });
    candidates_.emplace(path.seconds, path.report);
    return true;
  }

  /// Measures each candidate again with its nodes pinned, as its file will have them.
  std::optional<Mix> confirm_fastest() {
    std::optional<Mix> best;
    for (auto& [seconds, report] : candidates_) {
      if (best && best->accuracy.seconds <= seconds) break;
      std::erase_if(report.nodes, needs_no_pin);
      std::map<std::string, NodePin> pins;
      for (const NodeReport& node : report.nodes)
        pins[node.name] = {node.unit == "nnpa", node.precision == "s8"};
      PathAccuracy path = measure(pins);
      if (path.error() <= max_error_ && (!best || path.seconds < best->accuracy.seconds))
        best = Mix{std::move(path), config_file_text(report, options_with(pins))};
    }
    return best;
  }

  const Model& model_;
  const InputSets& sets_;
  const CompareOptions& options_;
  const Comparison& comparison_;
  double max_error_;

  std::vector<std::vector<Output>> expected_;
  /// Best first.
  std::vector<PrecisionStep> steps_;
  /// The nodes that s8 makes faster.
  std::set<std::string> quantized_;
  std::map<std::string, std::string> carriers_;
  /// The runs that stayed within the limit, by their latency.
  std::multimap<double, Report> candidates_;
  bool accelerator_can_meet_limit_ = false;
  double runs_ = 0;
};

}  // namespace

std::optional<Mix> search_mix(const Model& model, const InputSets& sets, const CompareOptions& options,
                              const Comparison& comparison, double max_error) {
  return MixSearch(model, sets, options, comparison, max_error).run();
}

}  // namespace nnpa
