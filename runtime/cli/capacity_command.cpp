// nnpa-sim capacity
#include "nnpa/runtime/cli/capacity_view.hpp"
#include "nnpa/runtime/cli/commands.hpp"
#include "nnpa/runtime/cli/console.hpp"
#include "nnpa/runtime/cli/log.hpp"
#include "nnpa/runtime/cli/model_command.hpp"
#include "nnpa/runtime/cli/report_view.hpp"
#include "nnpa/runtime/cli/study_options.hpp"
#include "nnpa/runtime/graph/memory_limit.hpp"

namespace nnpa::cli {
namespace {

class CapacityCommand : public ModelCommand {
 public:
  std::string name() const override { return "capacity"; }
  std::string summary() const override {
    return "Find the most requests a second that meet a p99 goal, and the batch size and cores for it";
  }

  void declare(OptionList& options) override {
    declare_goal(options, options_);
    options.add("--rate", "R", "also check this many requests a second; exit 1 if nothing carries them",
                [this](const std::string& word) { options_.rate = parse_real(word, 1e-3, 1e12); });
    options.add("--batches", "A,B,C", "the batch sizes to try (default: 1 to 256, doubling while that helps)",
                [this](const std::string& word) { options_.batches = parse_integers(word, 1); });
    options.add("--cores", "A,B,C", "the numbers of cores to try (default: 1 to 8, likewise)",
                [this](const std::string& word) {
                  const std::vector<std::int64_t> counts = parse_integers(word, 1, INT32_MAX);
                  options_.cores.assign(counts.begin(), counts.end());
                });
    declare_model(options);
    SessionArguments::declare_timing_mode(options);
    declare_json(options);
    options.add("--html", "FILE", "write a page that plots p99 against rate for each batch size", html_path_);
  }

  int run_model() override {
    require(options_.p99_s > 0, "give the latency goal, as in --p99 2ms");
    const MemoryLimit limit(session_.get().max_memory);
    const Model model = Model::load(model_path_);
    OutputPaths paths = output_paths();
    std::optional<traces::OutputFile> json = paths.open(json_path_), html = paths.open(html_path_);

    Progress progress("simulating");
    options_.sizes = inputs_.generate;
    options_.inputs = inputs_.read(model);
    options_.draws_curves = html.has_value();
    options_.progress = [&](double share) { progress.update(share); };
    defaulted_ = defaulted_dimensions(options_.inputs, model, options_.sizes);
    const Capacity capacity = find_capacity(model, session_.get(), options_);

    if (json) complete(json, capacity.to_json());
    if (html) write_capacity_html(*html, model, capacity);
    complete(html, "");
    for (const std::string& warning : capacity.report.warnings) log_warning(warning);
    print_summary(text(view_title(model, capacity.report), view_capacity(capacity),
                       view_written({json_path_, html_path_})),
                  paths.has_standard_output());
    return capacity.passed() ? kDone : kResultsDiffer;
  }

 private:
  CapacityOptions options_;
  std::string html_path_;
};

}  // namespace

std::unique_ptr<Command> capacity_command() { return std::make_unique<CapacityCommand>(); }

}  // namespace nnpa::cli
