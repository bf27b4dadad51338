#include "nnpa/runtime/studies/quantize.hpp"

#include <cmath>

#include "nnpa/runtime/graph/memory_limit.hpp"
#include "nnpa/runtime/session/held_config_file.hpp"
#include "nnpa/runtime/studies/accuracy.hpp"
#include "nnpa/runtime/studies/error_text.hpp"
#include "nnpa/runtime/studies/quantize/benefits.hpp"
#include "nnpa/runtime/studies/quantize/model_output.hpp"
#include "nnpa/runtime/studies/quantize/opset_upgrade.hpp"
#include "nnpa/runtime/studies/quantize/search.hpp"
#include "nnpa/traces/log/silence.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa {
namespace quantizer {
namespace {

/// A search picks what happens to suit its samples, so it aims at a share of the limit. The share is smaller
/// the fewer numbers an output has over all of them: a classifier's error comes from its few close calls.
double safe_share(const Examples& examples) {
  double fewest = HUGE_VAL;
  for (std::size_t output = 0; output < examples.expected[0].size(); ++output) {
    double count = 0;
    for (const std::vector<Output>& run : examples.expected)
      count += static_cast<double>(run[output].tensor.size());
    if (is_float(examples.expected[0][output].tensor.dtype()) && count > 0) fewest = std::min(fewest, count);
  }
  return std::clamp(1 / (1 + 6 / std::sqrt(fewest)), 0.5, 0.9);
}

/// One call of quantize(), a stage at a time. A stage that gives false has set the refusal.
class Job {
 public:
  Job(const onnx::SourceModel& source, const Trials& trials, Progress progress, QuantizeResult& result)
      : source_(source), trials_(trials), progress_(std::move(progress)), result_(result) {}

  /// Gives null if there is nothing to write.
  std::shared_ptr<const Graph> run() {
    if (!measure_original() || !find_products() || !measure_channels()) return nullptr;
    Frontier frontier(*rewriter_, measure_benefits(*rewriter_, eligibility_, trials_, stage(0.24, 0.3)));
    std::shared_ptr<const Graph> graph = search(frontier);
    describe_products(frontier);
    return graph;
  }

  int opset() const { return std::max(source_.opset(), kFirstQdqOpset); }

 private:
  Progress stage(double from, double to) const { return stretch_of(progress_, from, to); }
  bool wants_all_s8() const { return trials_.options().placement == Placement::device; }
  std::string device() const { return result_.original.report.device_name; }

  template <typename... Parts>
  bool refuse(const Parts&... parts) {
    result_.refusal = text(parts...);
    return false;
  }

  bool measure_original() {
    samples_ = split_samples(Model(source_.graph(), "reference"), trials_.sets(), trials_.host_options(),
                             stage(0, 0.06));
    result_.calibration_samples = samples_.calibration.samples;
    result_.held_out_samples = samples_.held_out.samples;
    result_.original = trials_.judge(source_.graph(), samples_.judged(), "float", stage(0.06, 0.14));
    result_.notes = result_.original.report.warnings;
    require(!is_quantized(result_.original.report),
            "the model is quantized already: give its float original");
    return result_.original.error() <= result_.max_error ||
           refuse("without any s8 the model's error on ", device(), " is already ",
                  format_error(result_.original.error()), ", over the limit of ",
                  format_error(result_.max_error));
  }

  bool find_products() {
    index_.emplace(source_.graph(), samples_.given);
    const auto is_product = [&](const Node* node) { return as_product(*index_, *node).has_value(); };
    if (std::ranges::none_of(index_->nodes(), is_product))
      return refuse("the model has no MatMul, Gemm or Conv with constant float weights");
    const auto eligibility = find_eligibility(source_.graph(), trials_, stage(0.14, 0.16));
    if (!eligibility) return refuse("the device '", device(), "' has no s8 unit");
    eligibility_ = *eligibility;
    if (source_.opset() < kFirstQdqOpset)
      index_.emplace(with_qdq_opset(source_.graph(), source_.opset()), samples_.given);

    for (const Node* node : index_->nodes()) {
      const std::optional<Product> product = as_product(*index_, *node);
      if (!product) continue;
      ProductChoice& choice = result_.products.emplace_back(ProductChoice{node->name, node->op});
      if (!eligibility_.contains(node->name)) {
        choice.reason = "no sample makes it run";
      } else if (node->attributes.integer("group", 1) != 1) {
        choice.reason = "the s8 unit has no grouped convolution";
      } else if (!eligibility_.at(node->name).in_s8) {
        choice.reason = "it needs fp32, is over a limit of the device, or is left out by an option";
      } else {
        candidates_.push_back(*product);
      }
    }
    return has_candidates();
  }

  bool has_candidates() {
    return !candidates_.empty() ||
           refuse("none of the model's products can be quantized; of '", result_.products[0].name,
                  "', the first: ", result_.products[0].reason);
  }

  ProductChoice& choice_for(const Product& product) {
    return *std::ranges::find(result_.products, product.node->name, &ProductChoice::name);
  }

  bool measure_channels() {
    std::vector<InputGroup> groups = calibrate(*index_, opset(), candidates_, samples_.calibration.sets,
                                               trials_.host_options(), stage(0.16, 0.21));
    std::vector<Product> sound;
    for (InputGroup& group : groups) {
      for (const std::size_t member : std::exchange(group.members, {})) {
        const Product& product = candidates_[member];
        if (group.statistics.is_sound && group.statistics.rows == 0) {
          choice_for(product).reason = "no calibration sample makes it run";
        } else if (!group.statistics.is_sound || !has_finite_weights(product)) {
          choice_for(product).reason = "its input or its weights hold a NaN or an infinity";
        } else {
          group.members.push_back(sound.size());
          sound.push_back(product);
        }
      }
    }
    std::erase_if(groups, [](const InputGroup& group) { return group.members.empty(); });
    candidates_ = sound;
    rewriter_.emplace(*index_, opset(), std::move(sound), std::move(groups), stage(0.21, 0.24));
    return has_candidates();
  }

  std::shared_ptr<const Graph> search(Frontier& frontier) {
    recipe_ = rewriter_->empty_recipe();
    if (frontier.recipes().empty()) {
      refuse(wants_all_s8()
                 ? "this stack would run none of the model's products in s8"
                 : text("none of the model's products is faster in s8 on ", device(),
                        " at these shapes; with the placement 'device' it is quantized all the same"));
      return nullptr;
    }
    Search search(*rewriter_, frontier, trials_, samples_, stage(0.3, 0.9));
    const double limit = result_.max_error;
    const auto choose = [&](double on_held_out) {
      if (!wants_all_s8()) {
        Recipe safe = search.best_within({limit * safe_share(samples_.calibration), limit, on_held_out});
        if (!safe.is_empty()) return safe;
      }
      return search.best_within({.error = limit, .held_out = on_held_out});
    };
    // The held-out samples have a part in the choice only if it fails on them.
    Recipe recipe = choose(HUGE_VAL);
    const bool chooses_again = !recipe.is_empty() && search.held_out_error(recipe) > limit;
    if (chooses_again) recipe = choose(limit);
    if (recipe.is_empty()) {
      refuse("no choice of s8 that was tried stays within an error of ", format_error(limit),
             "; the best has ", format_error(search.least_error()),
             chooses_again ? " on the held-out samples" : "");
      return nullptr;
    }

    std::shared_ptr<const Graph> graph = rewriter_->quantized(recipe);
    PathAccuracy path = trials_.judge(graph, samples_.judged(), "quantized", stage(0.9, 0.98));
    if (!is_fast_enough(path)) return nullptr;
    if (chooses_again) {
      result_.notes.emplace_back(
          "the first choice was over the limit on the held-out samples, so they had a part in choosing this "
          "one, and its error on others may be higher");
    }
    result_.calibration_error = search.error(recipe);
    result_.quantized = std::move(path);
    recipe_ = std::move(recipe);
    return graph;
  }

  bool is_fast_enough(const PathAccuracy& path) {
    return wants_all_s8() || path.seconds < result_.original.seconds ||
           refuse("the s8 that stays within the limit is not faster on ", device(), ": ",
                  traces::format_time(path.seconds), " against ",
                  traces::format_time(result_.original.seconds));
  }

  void describe_products(const Frontier& frontier) {
    for (std::size_t group = 0; group < rewriter_->groups().size(); ++group) {
      for (const std::size_t member : rewriter_->groups()[group].members) {
        ProductChoice& choice = choice_for(rewriter_->products()[member]);
        choice.in_s8 = recipe_.weights[member] != Weights::floats;
        choice.per_channel = recipe_.weights[member] == Weights::per_channel;
        choice.smoothed = choice.in_s8 && recipe_.smoothed[group];
        if (choice.in_s8) continue;
        if (frontier.can_pay(member)) {
          choice.reason =
              result_.quantized ? "it adds too much error for what it gains" : "no model was written";
        } else {
          choice.reason = wants_all_s8() ? "this stack would not run it in s8" : "s8 would not be faster";
        }
      }
    }
  }

  const onnx::SourceModel& source_;
  const Trials& trials_;
  Progress progress_;
  QuantizeResult& result_;

  Samples samples_;
  std::optional<GraphIndex> index_;
  std::map<std::string, Eligibility> eligibility_;
  std::vector<Product> candidates_;
  std::optional<Rewriter> rewriter_;
  Recipe recipe_;
};

}  // namespace
}  // namespace quantizer

QuantizeResult quantize(const std::string& model_path, const InputSets& samples,
                        const std::string& output_path, const QuantizeOptions& options) {
  require(samples.count > 0 && samples.load, "there are no samples to calibrate on");
  require(options.max_error >= 0, "the limit on the error must be zero or more");
  const MemoryLimit limit(options.session.max_memory);
  const onnx::SourceModel source(model_path);
  quantizer::ModelOutput output(source, output_path);

  // Each trial opens a session, and each session reads the configuration.
  SessionOptions session = options.session;
  const std::unique_ptr<HeldConfigFile> piped_config = HeldConfigFile::in_place_of_pipe(session.config_file);
  const quantizer::Trials trials(model_path.substr(model_path.rfind('/') + 1), samples, session);

  // A search that has to start again goes over the same stretch, and the share must not fall.
  double done = 0;
  const auto progress = [&](double share) {
    if (options.progress) options.progress(done = std::max(done, share));
  };
  const log::Silence silence;
  QuantizeResult result{.max_error = options.max_error};
  quantizer::Job job(source, trials, progress, result);
  const std::shared_ptr<const Graph> graph = job.run();
  progress(1);
  if (!graph) return result;
  result.files = output.write(*graph, job.opset(), options.most_embedded_bytes);
  if (job.opset() != source.opset())
    result.notes.push_back(text("the opset goes from ", source.opset(), " to ", job.opset(),
                                ", the first that has QuantizeLinear"));
  return result;
}

}  // namespace nnpa
