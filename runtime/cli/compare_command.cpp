// nnpa-sim compare
#include <cmath>

#include "nnpa/runtime/cli/commands.hpp"
#include "nnpa/runtime/cli/compare_view.hpp"
#include "nnpa/runtime/cli/console.hpp"
#include "nnpa/runtime/cli/log.hpp"
#include "nnpa/runtime/cli/model_command.hpp"
#include "nnpa/runtime/cli/report_view.hpp"
#include "nnpa/runtime/cli/table.hpp"
#include "nnpa/runtime/cli/value_summary.hpp"
#include "nnpa/runtime/graph/memory_limit.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/studies/compare.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::cli {
namespace {

class CompareCommand : public ModelCommand {
 public:
  CompareCommand() { session_.set_default_placement(Placement::device); }

  std::string name() const override { return "compare"; }
  std::string summary() const override {
    return "Show what fp16 and s8 gain in time and cost in accuracy, end to end and by node";
  }

  void declare(OptionList& options) override {
    declare_model(options);
    options.heading("Comparison (--inputs may also be a folder of such folders, or of .npz files)");
    options.add("--reference", "MODEL", "measure the errors against this float model's fp32 outputs",
                reference_path_);
    options.add(
        "--threshold", "T", "count and list the rows whose score crosses T",
        [this](const std::string& word) { options_.threshold = parse_real(word, -HUGE_VAL, HUGE_VAL); });
    options.add("--max-error", "E",
                "search for a fast mix of s8, fp16 and fp32 whose relative L2 error is at most E",
                [this](const std::string& word) { max_error_ = parse_real(word, 0, HUGE_VAL); });
    options.add(
        "--error-range", "yes|no",
        "also measure with sums in 16 bits, which is slow (default: only for small work)",
        [this](const std::string& word) {
          require(word.empty() || word == "yes" || word == "no", "'", word, "' is neither yes nor no");
          options_.error_range = word != "no";
        },
        Option::Kind::flag);
    options.add("--top", "N", "how many of the worst nodes to show (default 8)", top_, 0, INT32_MAX);
    options.heading("Outputs");
    options.add("--json", "FILE", "write the figures, for every node; - is standard output", json_path_);
    options.add("--save-config-file", "FILE",
                "where --max-error writes its mix (default: the model's name with .mix.json)",
                saved_config_path_);
    options.add("--dump-dir", "DIR", "write each path's intermediate tensors as .npy files",
                options_.dump_folder);
  }

  int run_model() override {
    require(max_error_ || saved_config_path_.empty(), "--save-config-file needs --max-error");
    options_.session = session_.get();
    const MemoryLimit limit(options_.session.max_memory);
    const Model model = Model::load(model_path_);
    if (!reference_path_.empty()) options_.reference = Model::load(reference_path_);
    if (max_error_ && saved_config_path_.empty())
      saved_config_path_ = model.name().substr(0, model.name().rfind('.')) + ".mix.json";
    OutputPaths paths = output_paths({reference_path_});
    ReportFiles files = open_report_files(paths);
    const InputSets sets = input_sets(model);

    Comparison comparison = with_progress("comparing", [&] { return compare(model, sets, options_); });
    std::string verdict;
    std::optional<Mix> mix;
    if (max_error_) {
      mix = with_progress("searching",
                          [&] { return search_mix(model, sets, options_, comparison, *max_error_); });
      verdict = view_verdict(mix);
    }
    if (mix) {
      comparison.paths.push_back(mix->accuracy);
      complete(files.config, mix->config_file);
    }
    complete(files.json, comparison.to_json());

    for (const std::string& note : comparison.notes) log_note(note);
    std::string summary =
        text(traces::printable(text(model.name(), " on ", comparison.paths[0].report.device_name)),
             ", stack ", to_text(options_.session.stack), ", placement ", to_text(options_.session.placement),
             ", against the fp32 host path",
             options_.reference ? " of " + traces::printable(reference_path_) : "", ", over ",
             count_of(sets.count, "input set"), "\n", view_inputs(model, first_set_, inputs_.generate.seed),
             view_side_by_side(comparison, options_.threshold), view_error_range(comparison));
    for (const PathAccuracy& path : comparison.paths) summary += view_worst_nodes(path, top_);
    print_summary(summary + verdict, paths.has_standard_output());
    return max_error_ && !mix ? kResultsDiffer : kDone;
  }

 private:
  template <typename Work>
  std::invoke_result_t<Work> with_progress(const std::string& label, Work work) {
    Progress progress(label);
    options_.progress = [&](double share) { progress.update(share); };
    auto result = work();
    options_.progress = nullptr;
    return result;
  }

  std::string view_verdict(const std::optional<Mix>& mix) const {
    if (!mix)
      return text("\nNo mix that uses the accelerator stays within an error of ", format_error(*max_error_),
                  ".\n");
    const auto count = [&](std::string_view precision) {
      return std::ranges::count(mix->accuracy.report.nodes, precision, &NodeReport::precision);
    };
    return text("\nThe fastest mix found within an error of ", format_error(*max_error_), " has ",
                count_of(count("s8"), "node"), " in s8, ", count("fp16"),
                " in fp16 and the rest on the host.\nWrote ", traces::printable(saved_config_path_),
                ", for --config-file\n");
  }

  CompareOptions options_;
  std::optional<double> max_error_;
  int top_ = 8;
  std::string reference_path_;
};

}  // namespace

std::unique_ptr<Command> compare_command() { return std::make_unique<CompareCommand>(); }

}  // namespace nnpa::cli
