// nnpa-sim generate
#include "nnpa/runtime/cli/commands.hpp"
#include "nnpa/runtime/cli/console.hpp"
#include "nnpa/runtime/cli/generation_view.hpp"
#include "nnpa/runtime/cli/log.hpp"
#include "nnpa/runtime/cli/model_command.hpp"
#include "nnpa/runtime/cli/report_view.hpp"
#include "nnpa/runtime/cli/study_options.hpp"
#include "nnpa/runtime/data/tensor_files.hpp"
#include "nnpa/runtime/graph/memory_limit.hpp"
#include "nnpa/runtime/graph/stopwatch.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::cli {
namespace {

class GenerateCommand : public ModelCommand {
 public:
  std::string name() const override { return "generate"; }
  std::string summary() const override {
    return "Decode greedily with a language model; show its tokens, and how many come a second";
  }

  void declare(OptionList& options) override {
    declare_prompt(options, decoding_);
    options.add("--stop-ids", "A,B", "end early with one of these tokens",
                [this](const std::string& word) { decoding_.stop_ids = parse_integers(word, 0); });
    declare_model(options);
    session_.declare_mode(options);
    declare_json(options);
    options.add("--output-dir", "DIR", "write output_0.npy, with a row of logits for each new token",
                output_folder_);
    options.add("--top", "N", "how many of the costliest operators to show (default 6)", top_, 0, INT32_MAX);
    declare_counters(options, shows_counters_);
    traces_.declare(options);
  }

  int run_model() override {
    const SessionOptions& options = session_.get();
    require(decoding_.prompt_ids.empty() != (decoding_.prompt_tokens == 0),
            "give one prompt: --prompt-ids A,B,C or --prompt-tokens N");
    require(output_folder_.empty() || options.mode != Mode::timing,
            "--output-dir: timing mode computes no outputs");
    const MemoryLimit limit(options.max_memory);

    const Stopwatch loading;
    const Model model = Model::load(model_path_);
    Generator generator(model, options);
    const double load_s = loading.seconds();
    if (!output_folder_.empty()) prepare_output_folder(output_folder_);
    OutputPaths paths = output_paths();
    std::optional<traces::OutputFile> json = paths.open(json_path_);
    const std::unique_ptr<traces::Sink> trace = traces_.open(paths, options.mode);

    Progress progress("generating");
    decoding_.sizes = inputs_.generate;
    decoding_.inputs = inputs_.read(model);
    decoding_.trace = trace.get();
    decoding_.progress = [&](double share) { progress.update(share); };
    generator.start(decoding_);
    std::vector<float> logits;
    std::vector<double> step_s;
    while (!generator.is_done()) {
      const Stopwatch step;
      generator.next();
      step_s.push_back(step.seconds());
      if (!output_folder_.empty())
        logits.insert(logits.end(), generator.logits().begin(), generator.logits().end());
    }

    Generation generation = generator.result();
    const Report& report = generation.whole;
    generation.whole.wall = {load_s, step_s};
    if (!output_folder_.empty())
      write_outputs(output_folder_,
                    {{"logits", Tensor::of({std::ssize(step_s), std::ssize(generator.logits())}, logits)}});
    if (json) complete(json, generation.to_json());
    for (const std::string& warning : report.warnings) log_warning(warning);
    std::vector<std::string> written = traces_.paths;
    written.insert(written.end(), {output_folder_, json_path_});
    print_summary(text(view_title(model, report), view_generation(generation, top_), view_offload(report),
                       shows_counters_ ? view_counters(report) : "", view_range_problems(report),
                       view_real_time(generation), view_written(written)),
                  paths.has_standard_output());
    return kDone;
  }

 private:
  DecodingOptions decoding_;
  TraceArguments traces_;
  std::string output_folder_;
  int top_ = 6;
  bool shows_counters_ = false;
};

}  // namespace

std::unique_ptr<Command> generate_command() { return std::make_unique<GenerateCommand>(); }

}  // namespace nnpa::cli
