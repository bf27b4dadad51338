// nnpa-sim verify
#include <cmath>

#include "nnpa/runtime/cli/commands.hpp"
#include "nnpa/runtime/cli/console.hpp"
#include "nnpa/runtime/cli/shared_options.hpp"
#include "nnpa/runtime/cli/table.hpp"
#include "nnpa/runtime/data/data_folders.hpp"
#include "nnpa/runtime/graph/memory_limit.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/studies/verify.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::cli {
namespace {

using traces::json_number;
using traces::json_string;

/// By exit status.
constexpr std::array<std::string_view, 4> kOutcomes = {"passed", "failed", "invalid", "unsupported"};

struct CaseOutcome {
  std::string folder;
  int status = kDone;
  /// Why it did not pass.
  std::vector<std::string> problems;
  /// The largest relative L2 error of a float output.
  std::optional<double> error;
  std::optional<Report> report;
};

CaseOutcome try_case(const std::string& folder, const SessionOptions& options, const Tolerance& tolerance) {
  CaseOutcome outcome{folder};
  try {
    CaseVerdict verdict = verify_case(folder, options, tolerance);
    for (const OutputVerdict& output : verdict.outputs) {
      if (output.error) outcome.error = std::max(outcome.error.value_or(0), *output.error);
      if (!output.problem.empty())
        outcome.problems.push_back(text(output.set, ", '", output.name, "': ", output.problem));
    }
    outcome.status = outcome.problems.empty() ? kDone : kResultsDiffer;
    outcome.report = std::move(verdict.report);
    outcome.report->nodes = {};
  } catch (const Error& error) {
    outcome.status =
        static_cast<int>(error.kind() == ErrorKind::unsupported ? error.kind() : ErrorKind::invalid);
    outcome.problems = split_list(error.what(), "\n");
  }
  return outcome;
}

std::string view_outcome(const CaseOutcome& outcome) {
  constexpr std::size_t kIndent = 13;
  std::string lines(kOutcomes.at(outcome.status));
  lines.resize(kIndent, ' ');
  lines += traces::printable(outcome.folder);
  if (outcome.error)
    lines +=
        text("  (error ", std::isinf(*outcome.error) ? "infinite" : format_number(*outcome.error, 2), ")");
  for (const std::string& problem : outcome.problems)
    lines += text("\n", std::string(kIndent + 2, ' '), traces::printable(problem));
  return lines + '\n';
}

std::string outcome_json(const CaseOutcome& outcome) {
  std::string json =
      text(R"(    {"path": )", json_string(outcome.folder), R"(, "outcome": ")", kOutcomes.at(outcome.status),
           R"(", "message": )", json_string(joined(outcome.problems, "\n")));
  if (outcome.error) json += text(R"(, "error": )", json_number(*outcome.error));
  if (outcome.report) {
    const MacCounts& macs = outcome.report->macs;
    json += text(R"(, "total_s": )", json_number(outcome.report->simulated.total_s), R"(, "macs": {"fp16": )",
                 macs.fp16, R"(, "s8": )", macs.s8, R"(, "host": )", macs.host, "}");
  }
  return json + "}";
}

class VerifyCommand : public Command {
 public:
  std::string name() const override { return "verify"; }
  std::string summary() const override {
    return "Run cases in the ONNX test layout against their stored outputs";
  }

  void declare(OptionList& options) override {
    options.add("DIR", "", "a folder with model.onnx and test_data_set_N, or a folder of those", folders_);
    options.heading("Tolerances");
    const auto limit = [&](const std::string& name, const std::string& help, std::optional<double>& value) {
      options.add(name, "E", help,
                  [&value](const std::string& word) { value = parse_real(word, 0, HUGE_VAL); });
    };
    limit("--max-error",
          text("on each float output's relative L2 error (default ", Tolerance::kFullPrecisionError,
               " in fp32, else ", Tolerance::kReducedPrecisionError, ")"),
          tolerance_.max_error);
    limit("--rtol", "judge by element instead: |got - want| <= atol + rtol |want|", tolerance_.rtol);
    limit("--atol",
          text("of this pair, one left out is ONNX's: rtol ", Tolerance::kRtol, ", atol ", Tolerance::kAtol),
          tolerance_.atol);
    options.add(
        "--code-slack", "N", "how far an 8-bit code may be off (default 0)",
        [this](const std::string& word) { tolerance_.code_slack = parse_integer(word, 0, UINT8_MAX); });
    options.add("--label-mismatch", "SHARE",
                "the share of class labels that may differ, as in 0.05 (default 0)",
                [this](const std::string& word) { tolerance_.label_mismatch = parse_real(word, 0, 1); });
    session_.declare(options);
    session_.declare_mode(options);
    options.heading("Outputs");
    options.add("--json", "FILE", "write each case's outcome; - is standard output", json_path_);
  }

  int run() override {
    session_.settle();
    const SessionOptions& options = session_.get();
    require(options.mode != Mode::timing, "--mode: timing mode computes no values to verify");
    // A bad setting is one mistake, not one for each case.
    device_file(options.device, options.settings);
    const MemoryLimit limit(options.max_memory);
    std::vector<std::string> cases;
    for (const std::string& folder : folders_)
      std::ranges::copy(cases_under(folder), std::back_inserter(cases));
    OutputPaths paths({options.device, options.config_file});
    std::optional<traces::OutputFile> json = paths.open(json_path_);

    std::array<std::size_t, kOutcomes.size()> counts{};
    std::vector<std::string> records;
    Progress progress("verifying");
    for (const std::string& folder : cases) {
      const CaseOutcome outcome = try_case(folder, options, tolerance_);
      ++counts.at(outcome.status);
      records.push_back(outcome_json(outcome));
      print_summary(view_outcome(outcome), paths.has_standard_output());
      progress.update(static_cast<double>(records.size()) / static_cast<double>(cases.size()));
    }
    complete(json, text("{\n  \"schema\": 1,\n  \"stack\": \"", to_text(options.stack),
                        "\",\n  \"cases\": [\n", joined(records, ",\n"), "\n  ]\n}\n"));

    int status = kDone;
    std::vector<std::string> totals;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      if (counts[i] > 0 || i == kDone) totals.push_back(text(counts[i], " ", kOutcomes[i]));
      if (counts[i] > 0 && status == kDone) status = static_cast<int>(i);
    }
    print_summary(text("\n", count_of(cases.size(), "case"), ": ", joined(totals), "\n"),
                  paths.has_standard_output());
    return status;
  }

 private:
  std::vector<std::string> folders_;
  Tolerance tolerance_;
  SessionArguments session_;
  std::string json_path_;
};

}  // namespace

std::unique_ptr<Command> verify_command() { return std::make_unique<VerifyCommand>(); }

}  // namespace nnpa::cli
