// Runs the searches one after another, and confirms each result in the form that the user gets.
#include "nnpa/runtime/studies/advice.hpp"

#include <array>

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/runtime/session/config_file.hpp"
#include "nnpa/runtime/session/held_config_file.hpp"
#include "nnpa/runtime/studies/advice_search.hpp"
#include "nnpa/runtime/studies/compile_options.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa {
namespace {

struct Search {
  ChangeKind kind;
  std::string_view name;
  std::optional<Proposal> (*propose)(Trials&, const Trial&);
  /// Of the real time that is left when it starts.
  double time_share;
};

constexpr std::array<Search, 3> kSearches{{
    {ChangeKind::shapes, "shapes", propose_shapes, 0.25},
    {ChangeKind::pins, "pins", propose_pins, 0.7},
    {ChangeKind::quantize, "quantize", propose_quantization, 1},
}};

bool same_pins(const SessionOptions& a, const SessionOptions& b) {
  return std::ranges::equal(a.pins, b.pins, [](const auto& x, const auto& y) {
    return x.first == y.first && x.second.on_device == y.second.on_device &&
           x.second.quantize == y.second.quantize;
  });
}

/// The search pins the model's nodes, while a file names the compiler's operations. So the time that is
/// promised comes from a run that reads the file.
SideRun run_from_file(Trials& trials, SessionOptions options, const std::string& config_file) {
  const HeldConfigFile file(config_file);
  options.pins.clear();
  options.config_file = file.path();
  return trials.simulate(options);
}

std::vector<std::string> flags_for(const SessionOptions& advised, const AdviceOptions& options) {
  std::vector<std::string> flags;
  if (advised.shape_information != options.session.shape_information)
    flags.push_back("--shapeInformation=" + advised.shape_information);
  if (!same_pins(advised, options.session)) flags.push_back("--config-file=" + options.config_path);
  if (advised.quantization && !options.session.quantization) flags.emplace_back("--nnpa-quant-dynamic");
  return flags;
}

/// Returns false if the change saves nothing after all.
bool add_if_confirmed(Advice& advice, const Proposal& proposal, Trials& trials,
                      const AdviceOptions& options) {
  const Trial& trial = proposal.trial;
  Change change = proposal.change;
  change.total_s = trial.seconds();
  std::string config_file = config_file_text(trial.report, trial.options);
  const bool needs_config_file = !same_pins(trial.options, options.session);
  if (needs_config_file) {
    const SideRun run = run_from_file(trials, trial.options, config_file);
    if (!run.report) {
      advice.notes.push_back(text("could not confirm '", change.summary, "': ", run.refusal));
      return false;
    }
    change.total_s = run.report->simulated.total_s;
  }
  if (!is_worthwhile(advice.total_s, change.total_s)) {
    advice.notes.push_back(
        text("'", change.summary, "' would save time, but not as a config file expresses it"));
    return false;
  }
  change.saving_s = advice.total_s - change.total_s;
  advice.total_s = change.total_s;
  advice.changes.push_back(std::move(change));
  advice.flags = flags_for(trial.options, options);
  advice.config_file = std::move(config_file);
  advice.needs_config_file = needs_config_file;
  return true;
}

std::string change_json(const Change& change) {
  return text(R"({"kind": ")", to_text(change.kind), R"(", "summary": )", traces::json_string(change.summary),
              R"(, "saving_s": )", traces::json_number(change.saving_s), R"(, "total_s": )",
              traces::json_number(change.total_s), R"(, "names": )", traces::json_strings(change.names), "}");
}

}  // namespace

std::string to_text(ChangeKind kind) {
  return std::string(kSearches.at(static_cast<std::size_t>(kind)).name);
}

std::set<ChangeKind> parse_change_kinds(std::string_view list) {
  std::set<ChangeKind> kinds;
  if (list == "none") return kinds;
  for (const std::string& word : split_list(list)) {
    const auto* search = std::ranges::find(kSearches, word, &Search::name);
    if (search == kSearches.end()) {
      std::vector<std::string> names;
      std::ranges::transform(kSearches, std::back_inserter(names),
                             [](const Search& each) { return std::string(each.name); });
      fail("unknown kind of change '", word, "'", suggestion(word, names));
    }
    kinds.insert(search->kind);
  }
  return kinds;
}

std::string Advice::to_json() const {
  std::vector<std::string> items;
  std::ranges::transform(changes, std::back_inserter(items), change_json);
  return text(R"({"before_s": )", traces::json_number(before_s), R"(, "total_s": )",
              traces::json_number(total_s), R"(, "changes": [)", joined(items), R"(], "flags": )",
              traces::json_strings(flags), R"(, "complete": )", is_complete ? "true" : "false",
              R"(, "notes": )", traces::json_strings(notes),
              needs_config_file ? R"(, "config_file": )" + traces::json_string(config_file) : "", "}");
}

Advice advise(const Model& model, const Inputs& inputs, AdviceOptions options) {
  require(options.session.stack != StackKind::nnpa_sim,
          "advice is for onnx-mlir's stacks; nnpa-sim's own places each node by its cost already");
  require(options.time_limit_s >= 0, "the time limit for advice must not be negative");
  options.session = with_compile_options(options.session);
  Trials trials(model, inputs, options);
  SideRun first = trials.simulate(options.session);
  if (!first.report) std::rethrow_exception(first.error);
  Trial now{options.session, std::move(*first.report)};
  Advice advice{.before_s = now.seconds(),
                .total_s = now.seconds(),
                .config_file = config_file_text(now.report, now.options)};

  for (const Search& search : kSearches) {
    // The compiler of 2023 has no int8, and does not read today's configuration files.
    const bool applies = options.session.stack == StackKind::onnx_mlir || search.kind == ChangeKind::shapes;
    if (!applies || !options.kinds.contains(search.kind)) continue;
    trials.begin_search(search.time_share);
    std::optional<Proposal> proposal = search.propose(trials, now);
    if (proposal && add_if_confirmed(advice, *proposal, trials, options)) now = std::move(proposal->trial);
  }
  advice.is_complete = !trials.was_cut_short();
  return advice;
}

}  // namespace nnpa
