// nnpa-sim analyze
#include "nnpa/runtime/cli/commands.hpp"
#include "nnpa/runtime/cli/console.hpp"
#include "nnpa/runtime/cli/shared_options.hpp"
#include "nnpa/traces/analysis/trace_analysis.hpp"

namespace nnpa::cli {
namespace {

class AnalyzeCommand : public Command {
 public:
  std::string name() const override { return "analyze"; }
  std::string summary() const override { return "Say where a trace's time went, and what would change it"; }

  void declare(OptionList& options) override {
    options.add("TRACE", "", "a VCD or JSON trace, from run or from a zDNN program", trace_);
    options.add("--against", "TRACE", "show what changed since this other run", against_);
    options.add("--top", "N", "rows in each printed table (default 10)", top_, 0, 1'000'000);
    options.heading("Outputs");
    options.add("--html", "FILE", "write one page with a timeline, a roofline and every node", html_);
    options.add("--json", "FILE", "write every figure; - is standard output", json_);
    options.add("--csv", "FILE", "write the same figures as one table", csv_);
  }

  int run() override {
    OutputPaths paths({trace_, against_});
    auto html = paths.open(html_), json = paths.open(json_), csv = paths.open(csv_);

    const traces::TraceAnalysis analysis = analyze(trace_, html.has_value());
    const traces::TraceAnalysis other = against_.empty() ? traces::TraceAnalysis() : analyze(against_, false);
    const traces::TraceAnalysis* against = against_.empty() ? nullptr : &other;

    if (html) analysis.write_html(*html, against);
    if (json) analysis.write_json(*json, against);
    if (csv) analysis.write_csv(*csv, against);
    for (auto* file : {&html, &json, &csv}) complete(*file, "");
    print_summary(analysis.to_text(against, top_), paths.has_standard_output());
    return kDone;
  }

 private:
  static traces::TraceAnalysis analyze(const std::string& path, bool with_timeline) {
    Progress progress("reading");
    return traces::analyze_trace(
        path, {.timeline = with_timeline, .progress = [&](double share) { progress.update(share); }});
  }

  std::string trace_, against_, html_, json_, csv_;
  int top_ = 10;
};

}  // namespace

std::unique_ptr<Command> analyze_command() { return std::make_unique<AnalyzeCommand>(); }

}  // namespace nnpa::cli
