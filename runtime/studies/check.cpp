#include "nnpa/runtime/studies/check.hpp"

#include <cmath>

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/studies/culprit.hpp"
#include "nnpa/runtime/studies/output_error.hpp"
#include "nnpa/traces/log/silence.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa {
namespace {

/// How long the search may go on ruling out other nodes. A check that passes should be over soon.
constexpr int kSplitsAfterPass = 8, kSplitsAfterFailure = 32;

/// The device does not matter to values on the host, and leaving it out spares reading its file again.
SessionOptions fp32_host_path(const SessionOptions& run) {
  return {.mode = Mode::functional,
          .placement = Placement::host,
          .threads = run.threads,
          .max_memory = run.max_memory,
          .seed = run.seed};
}

std::string output_check_json(const OutputCheck& output) {
  return text(R"({"name": )", traces::json_string(output.name), R"(, "measure": ")",
              output.measure == OutputCheck::Measure::relative_l2 ? "relative_l2" : "mismatches",
              R"(", "error": )", traces::json_number(output.error), R"(, "passed": )",
              output.passed ? "true" : "false", R"(, "remark": )", traces::json_string(output.remark), "}");
}

std::string culprit_json(const Culprit& culprit) {
  using traces::json_string;
  return text(
      R"({"node": )", json_string(culprit.node), R"(, "op": )", json_string(culprit.op), R"(, "unit": )",
      json_string(culprit.unit), R"(, "precision": )", json_string(culprit.precision), R"(, "fused": )",
      traces::json_strings(culprit.fused), R"(, "output": )", json_string(culprit.output), R"(, "share": )",
      traces::json_number(culprit.share), R"(, "shares_loop": )", culprit.shares_loop ? "true" : "false",
      R"(, "complete": )", culprit.complete ? "true" : "false", "}");
}

}  // namespace

bool Check::passed() const { return std::ranges::all_of(outputs, &OutputCheck::passed); }

double Check::error() const {
  double largest = 0;
  for (const OutputCheck& output : outputs) largest = std::max(largest, output.error);
  return largest;
}

std::string Check::to_json() const {
  std::vector<std::string> items;
  std::ranges::transform(outputs, std::back_inserter(items), output_check_json);
  return text(R"({"passed": )", passed() ? "true" : "false", R"(, "max_error": )",
              traces::json_number(max_error), R"(, "error": )", traces::json_number(error()),
              R"(, "outputs": [)", joined(items), R"(], "culprit": )",
              culprit ? culprit_json(*culprit) : "null", R"(, "notes": )", traces::json_strings(notes), "}");
}

Check check_outputs(const Model& model, const Inputs& inputs, const std::vector<Output>& outputs,
                    const CheckOptions& options) {
  require(options.session.mode != Mode::timing, "timing mode computes no values to check");
  require(std::isfinite(options.max_error) && options.max_error >= 0,
          "the largest error that a check allows must be a number from 0 up, not ", options.max_error);
  require(std::ranges::equal(outputs, model.outputs(), {}, &Output::name, &ValueInfo::name),
          "a check needs all of the model's outputs, in their order");

  const log::Silence silence;
  const SessionOptions reference = fp32_host_path(options.session);
  // Each run takes a fixed share of what is left, since their number is not known beforehand.
  double left = 1;
  const StartRun start_run = [&]() -> std::function<void(double)> {
    constexpr double kShareOfRun = 0.125;
    const double done = 1 - left, span = left * kShareOfRun;
    left -= span;
    return [&options, done, span](double share) {
      if (options.progress) options.progress(done + (span * share));
    };
  };
  const std::vector<Output> want = at_place("the fp32 host path of the check", [&] {
    return Session(model, reference).run(inputs, {.progress = start_run()});
  });

  Check check{.max_error = options.max_error};
  for (std::size_t i = 0; i < want.size(); ++i) {
    OutputCheck& output = check.outputs.emplace_back(measure_error(outputs[i].tensor, want[i].tensor));
    output.name = want[i].name;
    output.passed = output.error <= options.max_error;
  }
  if (check.error() == 0 || !options.finds_culprit) return check;

  const std::size_t worst =
      std::ranges::max_element(check.outputs, {}, &OutputCheck::error) - check.outputs.begin();
  Finding finding = find_culprit({.model = model,
                                  .inputs = inputs,
                                  .run = options.session,
                                  .reference = reference,
                                  .output = worst,
                                  .got = outputs[worst].tensor,
                                  .want = want[worst].tensor,
                                  .splits = check.passed() ? kSplitsAfterPass : kSplitsAfterFailure,
                                  .start_run = start_run});
  check.culprit = std::move(finding.culprit);
  if (!check.culprit) check.notes.push_back("no node is named: " + finding.reason);
  return check;
}

}  // namespace nnpa
