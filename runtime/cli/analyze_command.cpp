// nnpa-sim analyze
#include "nnpa/runtime/cli/commands.hpp"
#include "nnpa/runtime/cli/console.hpp"
#include "nnpa/runtime/cli/shared_options.hpp"
#include "nnpa/traces/analysis/reports.hpp"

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

    const traces::Analysis analysis = analyze(trace_, html.has_value());
    const traces::Analysis other = against_.empty() ? traces::Analysis() : analyze(against_, false);
    const traces::Analysis* against = against_.empty() ? nullptr : &other;

    if (html) traces::write_analysis_html(*html, analysis, against);
    if (json) traces::write_analysis_json(*json, analysis, against);
    if (csv) traces::write_analysis_csv(*csv, analysis, against);
    for (auto* file : {&html, &json, &csv}) complete(*file, "");
    print_summary(traces::analysis_text(analysis, against, top_), paths.has_standard_output());
    return kDone;
  }

 private:
  static traces::Analysis analyze(const std::string& path, bool with_timeline) {
    Progress progress("reading");
    return traces::analyze_trace(path, with_timeline, [&](double share) { progress.update(share); });
  }

  std::string trace_, against_, html_, json_, csv_;
  int top_ = 10;
};

}  // namespace

std::unique_ptr<Command> analyze_command() { return std::make_unique<AnalyzeCommand>(); }

}  // namespace nnpa::cli
