// nnpa-sim run
#include <cmath>

#include "nnpa/runtime/cli/advice_view.hpp"
#include "nnpa/runtime/cli/check_view.hpp"
#include "nnpa/runtime/cli/commands.hpp"
#include "nnpa/runtime/cli/console.hpp"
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

std::string view_wall_time(const Report::Wall& wall) {
  std::string line = text("\nReal time: ", traces::format_time(wall.load_s), " to load, ",
                          traces::format_time(wall.run_s[0]), " to plan and run");
  if (wall.run_s.size() > 1) {
    std::vector<double> warm(wall.run_s.begin() + 1, wall.run_s.end());
    std::ranges::sort(warm);
    line += text(", ", traces::format_time(warm[warm.size() / 2]), " for a warm run (median of ", warm.size(),
                 ")");
  }
  return line + '\n';
}

class RunCommand : public ModelCommand {
 public:
  std::string name() const override { return "run"; }
  std::string summary() const override {
    return "Run a model; show its outputs, its simulated latency and where the time went";
  }

  void declare(OptionList& options) override {
    constexpr int kMost = 100'000'000;
    declare_model(options);
    session_.declare_mode(options);
    options.add("--repeat", "N", "inferences in one process (default 1)", repeats_, 1, kMost);
    options.add(
        "--check", "E",
        text("also run in fp32 on the host; exit 1 if an output's relative error passes E (default ",
             CheckOptions::kMaxError, ")"),
        [this](const std::string& word) {
          max_error_ = word.empty() ? CheckOptions::kMaxError : parse_real(word, 0, HUGE_VAL);
        },
        Option::Kind::flag);
    load_.declare(options);
    declare_report_files(options);
    options.add("--output-dir", "DIR", "write output_K.npy, K in the graph's order", output_folder_);
    options.add("--output-csv", "FILE", "write a row of results for each row of input; - is standard output",
                table_path_);
    options.add("--top", "N", "how many of the costliest nodes to show (default 8)", top_, 0, kMost);
    declare_counters(options, shows_counters_);
    traces_.declare(options);
  }

  int run_model() override {
    const SessionOptions& options = session_.get();
    require(output_folder_.empty() || options.mode != Mode::timing,
            "--output-dir: timing mode computes no outputs");
    require(table_path_.empty() || options.mode != Mode::timing,
            "--output-csv: timing mode computes no outputs");
    require(!max_error_ || options.mode != Mode::timing, "--check: timing mode computes no values to check");
    const MemoryLimit limit(options.max_memory);

    const Stopwatch stopwatch;
    Session session(Model::load(model_path_), options);
    Report::Wall wall{.load_s = stopwatch.seconds()};
    const GatheredInputs inputs = gather_inputs(session.model());

    // First, since the other outputs may be meant for it.
    if (!output_folder_.empty()) prepare_output_folder(output_folder_);
    OutputPaths paths = output_paths();
    ReportFiles files = open_report_files(paths);
    std::optional<traces::OutputFile> table = paths.open(table_path_);
    const std::unique_ptr<traces::Sink> trace = traces_.open(paths, options.mode);

    const std::vector<Output> outputs = repeat_runs(session, inputs.tensors, trace.get(), wall);
    Report report = session.report();
    report.wall = wall;
    warn_of_slow_quantization(report, session.model(), inputs.tensors);
    if (!output_folder_.empty()) write_outputs(output_folder_, outputs);
    if (table) {
      Notes notes;
      complete(table, outputs_as_csv(session.model(), inputs.tensors, outputs, notes));
      for (const std::string& note : notes) log_note(note);
    }
    const std::optional<Estimate> estimate = estimate_beside(report, session.model(), inputs.tensors);
    const std::optional<Check> check = check_beside(session.model(), inputs.tensors, outputs);
    write_report_files(files, report, estimate,
                       check ? Report::Sections{{"check", check->to_json()}} : Report::Sections());
    print_summary(
        text(view_title(session.model(), report), view_inputs(session.model(), inputs, inputs_.generate.seed),
             view_outputs(outputs, report.mode), view_latency(report), view_estimate(estimate),
             view_offload(report), view_costliest_nodes(report, top_),
             shows_counters_ ? view_counters(report) : "", view_range_problems(report),
             view_shared_use(report), view_check(check, report), view_wall_time(wall), view_files()),
        paths.has_standard_output());
    return check && !check->passed() ? kResultsDiffer : kDone;
  }

 private:
  /// The last run is the one that is traced, and put under load.
  std::vector<Output> repeat_runs(Session& session, const Inputs& inputs, traces::Sink* trace,
                                  Report::Wall& wall) const {
    // Making up data is no part of a run's time.
    for (const auto& input : inputs) {
      if (session_.get().mode != Mode::timing) input.second.bytes();
    }
    Progress progress("running");
    std::vector<Output> outputs;
    for (int i = 0; i < repeats_; ++i) {
      RunOptions options{.progress = [&](double share) { progress.update((i + share) / repeats_); }};
      if (i + 1 == repeats_) {
        options.trace = trace;
        options.load = load_.get(inputs_.generate.seed);
      }
      outputs.clear();
      const Stopwatch stopwatch;
      outputs = session.run(inputs, options);
      wall.run_s.push_back(stopwatch.seconds());
    }
    return outputs;
  }

  std::optional<Check> check_beside(const Model& model, const Inputs& inputs,
                                    const std::vector<Output>& outputs) const {
    if (!max_error_) return std::nullopt;
    Progress progress("checking");
    Check check =
        check_outputs(model, inputs, outputs,
                      {.session = session_.get(), .max_error = *max_error_, .progress = [&](double share) {
                         progress.update(share);
                       }});
    for (const std::string& note : check.notes) log_note(note);
    return check;
  }

  std::string view_files() const {
    std::vector<std::string> written = traces_.paths;
    written.insert(written.end(), {output_folder_, table_path_, json_path_, saved_config_path_});
    return view_written(written);
  }

  int repeats_ = 1, top_ = 8;
  bool shows_counters_ = false;
  /// Set if the run is to be checked.
  std::optional<double> max_error_;
  LoadArguments load_;
  std::string output_folder_, table_path_;
  TraceArguments traces_;
};

}  // namespace

std::unique_ptr<Command> run_command() { return std::make_unique<RunCommand>(); }

}  // namespace nnpa::cli
