// nnpa-sim sweep
#include "nnpa/runtime/cli/commands.hpp"
#include "nnpa/runtime/cli/console.hpp"
#include "nnpa/runtime/cli/log.hpp"
#include "nnpa/runtime/cli/model_command.hpp"
#include "nnpa/runtime/cli/study_options.hpp"
#include "nnpa/runtime/cli/sweep_view.hpp"
#include "nnpa/runtime/graph/memory_limit.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/studies/sweep_report.hpp"
#include "nnpa/runtime/studies/sweep_workers.hpp"

namespace nnpa::cli {
namespace {

class SweepCommand : public ModelCommand {
 public:
  std::string name() const override { return "sweep"; }
  std::string summary() const override { return "Time a model over ranges of settings, sizes and options"; }

  void declare(OptionList& options) override {
    options.add(
        "--vary", "KEY=A,B,C",
        "a device setting, a dimension, batch, shape.INPUT, device, stack, placement, quantization (off, "
        "on, or options joined by +), quant-op-types, cores, arrival-rate, prompt-tokens, new-tokens or "
        "p99; 16:128:16 and 256KiB:4MiB:x4 are ranges; repeat it for a cross product",
        [this](const std::string& word) { axes_.push_back(parse_sweep_axis(word)); }, Option::Kind::repeated);
    options.add("--jobs", "N", "worker processes (default: one for each core)", run_.workers, 0, 1024);
    options.add("--shard", "I/N", "run only every Nth point, from point I; I counts from 0",
                [this](const std::string& word) {
                  const std::size_t slash = word.find('/');
                  require(slash != std::string::npos, "'", word, "' is not of the form 0/8");
                  run_.shard = parse_integer(word.substr(0, slash), 0);
                  run_.shards = parse_integer(word.substr(slash + 1), 1);
                });
    declare_model(options);
    SessionArguments::declare_timing_mode(options);
    load_.declare(options, text(", or ", SweepSpec::kRandomRequests, " at an arrival rate"));
    options.heading("To sweep 'generate'");
    declare_prompt(options, decoding_);
    options.heading("To sweep 'capacity'");
    declare_goal(options, capacity_);
    options.heading("Outputs");
    options.add("--csv", "FILE", "append a row as each point finishes; run the command again to resume",
                run_.csv);
    options.add("--html", "FILE", "write one page of plots, with the Pareto front and the crossover", html_);
  }

  int run_model() override {
    require(!axes_.empty(), "nothing to sweep: give --vary KEY=A,B,C");
    SweepSpec spec{.session = session_.get(), .generate = inputs_.generate, .axes = axes_};
    // So that the CSV file names the stack. Released files, which are all for our own, have no such column.
    if (spec.session.stack != StackKind::nnpa_sim && !varies("stack"))
      spec.axes.push_back({"stack", {to_text(spec.session.stack)}});
    // The workers already fill the cores.
    if (spec.session.threads == 0) spec.session.threads = 1;
    const MemoryLimit limit(spec.session.max_memory);
    const Model model = Model::load(model_path_);
    GatheredInputs inputs = inputs_.gather(model);
    for (const std::string& name : inputs.generated) inputs.tensors.erase(name);
    spec.inputs = std::move(inputs.tensors);
    choose_study(spec);
    const Sweep sweep(model, std::move(spec));

    OutputPaths paths = output_paths();
    if (!run_.csv.empty()) paths.claim(run_.csv);
    auto html = paths.open(html_);

    Progress progress("sweeping");
    std::optional<std::size_t> resumed;
    run_.progress = [&](std::size_t done, std::size_t total) {
      if (!resumed) resumed = done;
      if (done < total) progress.update(static_cast<double>(done) / static_cast<double>(total));
    };
    std::string warning;
    run_.warn = [&](const std::string& message) { print_message("warning", warning = message); };
    const std::vector<SweepRow> rows = run_sweep(sweep, run_);

    if (html) write_sweep_html(*html, sweep, rows, warning);
    complete(html, "");
    print_summary(view_sweep(sweep, rows, resumed.value_or(0), !run_.csv.empty()),
                  paths.has_standard_output());
    if (const auto count = std::ranges::count_if(rows, &SweepRow::is_unfinished); count != 0)
      log_warning(text(count, " of the points did not finish",
                       run_.csv.empty() ? "" : "; run the command again to retry"));
    if (!rows.empty() && std::ranges::none_of(rows, &SweepRow::is_valid))
      fail("no point is valid; the first: ", rows.front().reason);
    return kDone;
  }

 private:
  bool varies(const std::string& key) const { return std::ranges::count(axes_, key, &SweepAxis::key) != 0; }

  void choose_study(SweepSpec& spec) const {
    if (decoding_.prompt_tokens != 0 || !decoding_.prompt_ids.empty() ||
        decoding_.new_tokens != DecodingOptions().new_tokens)
      spec.decoding = decoding_;
    LoadArguments load = load_;
    if (capacity_.p99_s > 0 || capacity_.timeout_s || varies("p99")) {
      spec.capacity = capacity_;
      if (load.cores != 0) spec.capacity->cores = {std::exchange(load.cores, 0)};
    }
    spec.load = load.get(0);
    // The sweep chooses a number of requests for each point.
    if (spec.load) spec.load->requests = load.requests;
  }

  LoadArguments load_;
  DecodingOptions decoding_;
  CapacityOptions capacity_;
  std::vector<SweepAxis> axes_;
  SweepRun run_;
  std::string html_;
};

}  // namespace

std::unique_ptr<Command> sweep_command() { return std::make_unique<SweepCommand>(); }

}  // namespace nnpa::cli
