// nnpa-sim sweep
#include "nnpa/runtime/cli/commands.hpp"
#include "nnpa/runtime/cli/console.hpp"
#include "nnpa/runtime/cli/model_command.hpp"
#include "nnpa/runtime/cli/table.hpp"
#include "nnpa/runtime/graph/memory_limit.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/studies/sweep_report.hpp"
#include "nnpa/runtime/studies/sweep_workers.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::cli {
namespace {

std::string view_sweep_rows(const Sweep& sweep, const std::vector<SweepRow>& rows, std::size_t shown) {
  std::vector<std::string> headings;
  for (const SweepAxis& axis : sweep.spec().axes) headings.push_back(axis.key);
  headings.insert(headings.end(),
                  {"latency", "device", "layout", "host", "host alone", "arrays busy", "energy", ""});
  Table table(std::string(headings.size() - 1, '>') + '<');
  table.add(headings);
  for (const SweepRow& row : std::span(rows).first(shown)) {
    std::vector<std::string> cells = sweep.values(row.point);
    if (row.is_valid()) {
      for (const char* time : {"total_s", "device_s", "layout_s", "host_s", "host_only_s"}) {
        cells.push_back(traces::format_time(row.figure(time)));
      }
      cells.push_back(format_share(row.figure("utilisation"), 1));
      cells.push_back(format_number(1e3 * row.figure("energy_j"), 3) + " mJ");
    }
    cells.resize(headings.size(), "-");
    cells.back() = row.reason;
    table.add(std::move(cells));
  }
  return table.render() +
         (shown < rows.size() ? text("  and ", rows.size() - shown, " more in the CSV file\n") : "");
}

class SweepCommand : public ModelCommand {
 public:
  std::string name() const override { return "sweep"; }
  std::string summary() const override { return "Time a model over ranges of settings, sizes and options"; }

  void declare(OptionList& options) override {
    options.add(
        "--vary", "KEY=A,B,C",
        "a device setting, a dimension, shape.INPUT, device, stack, placement, quantization (off, on, or "
        "options joined by +) or quant-op-types; 16:128:16 and 1:256:x2 are ranges; repeat it for a cross "
        "product",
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
    options.heading("Outputs");
    options.add("--csv", "FILE", "append a row as each point finishes; run the command again to resume",
                run_.csv);
    options.add("--html", "FILE", "write one page of plots, with the Pareto front and the crossover", html_);
  }

  int run_model() override {
    require(!axes_.empty(), "nothing to sweep: give --vary KEY=A,B,C");
    SweepSpec spec{.session = session_.get(), .generate = inputs_.generate, .axes = axes_};
    // So that the CSV file names the stack. Released files, which are all for our own, have no such column.
    if (spec.session.stack != StackKind::nnpa_sim && !varies_stack())
      spec.axes.push_back({"stack", {to_text(spec.session.stack)}});
    // The workers already fill the cores.
    if (spec.session.threads == 0) spec.session.threads = 1;
    const MemoryLimit limit(spec.session.max_memory);
    const Model model = Model::load(model_path_);
    GatheredInputs inputs = inputs_.gather(model);
    for (const std::string& name : inputs.generated) inputs.tensors.erase(name);
    spec.inputs = std::move(inputs.tensors);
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
    print_summary(view(sweep, rows, resumed.value_or(0)), paths.has_standard_output());
    return kDone;
  }

 private:
  bool varies_stack() const { return std::ranges::count(axes_, "stack", &SweepAxis::key) != 0; }

  std::string view(const Sweep& sweep, const std::vector<SweepRow>& rows, std::size_t resumed) const {
    constexpr std::size_t kRowsBesideCsv = 40;
    const auto invalid = std::ssize(rows) - std::ranges::count_if(rows, &SweepRow::is_valid);
    std::string summary = text(
        traces::printable(sweep.model().name()),
        varies_stack() ? "" : ", stack " + to_text(sweep.spec().session.stack), ": ",
        count_of(rows.size(), "point"), invalid > 0 ? text(", ", invalid, " invalid") : "",
        resumed > 0 ? text(", ", resumed, " already in the CSV file") : "", "\n\n",
        view_sweep_rows(sweep, rows, run_.csv.empty() ? rows.size() : std::min(rows.size(), kRowsBesideCsv)));
    const std::vector<std::string> crossovers = describe_crossovers(sweep, rows);
    if (!crossovers.empty()) summary += "\nAgainst the host alone\n";
    for (const std::string& line : crossovers) summary += text("  ", traces::printable(line), "\n");
    return summary;
  }

  std::vector<SweepAxis> axes_;
  SweepRun run_;
  std::string html_;
};

}  // namespace

std::unique_ptr<Command> sweep_command() { return std::make_unique<SweepCommand>(); }

}  // namespace nnpa::cli
