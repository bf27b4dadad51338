#include "nnpa/runtime/cli/advice_view.hpp"

#include <cctype>

#include "nnpa/runtime/cli/table.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/graph/option_text.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::cli {
namespace {

/// So that it can be pasted into a shell.
std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("-_=:,./+").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
  return traces::printable(quoted + "'");
}

std::string view_changes(const Advice& advice) {
  Table table(">>><");
  table.add({"saves", "share", "leaves", "change"});
  for (const Change& change : advice.changes) {
    table.add({traces::format_time(change.saving_s), format_share(change.saving_s, advice.before_s),
               traces::format_time(change.total_s), change.summary});
  }
  std::vector<std::string> flags;
  std::ranges::transform(advice.flags, std::back_inserter(flags), shell_word);
  return text(table.render(), "\nAdd these flags to onnx-mlir's, or to this command's to check the time:\n  ",
              joined(flags, " "), "\n");
}

}  // namespace

std::string view_estimate(const std::optional<Estimate>& estimate) {
  if (!estimate) return "";
  const std::string stack = to_text(estimate->stack);
  if (!estimate->simulated)
    return text("\nNo estimate for ", stack, ": ", traces::printable(estimate->reason), "\n");
  std::string view =
      text("\nEstimate for ", stack, ", IBM's compiler: ", traces::format_time(estimate->simulated->total_s),
           " ('plan --stack ", stack, "' shows why, and what to change)\n");
  for (const std::string& warning : estimate->warnings) view += text("  ", traces::printable(warning), "\n");
  return view;
}

std::string view_advice(const Advice& advice, const AdviceOptions& options, bool is_saved) {
  const auto has = [&](ChangeKind kind) {
    return std::ranges::count(advice.changes, kind, &Change::kind) != 0;
  };
  std::string lines =
      advice.changes.empty()
          ? "\nWhat to change: nothing that was tried saves time.\n"
          : "\nWhat to change (each time is simulated, with the changes above it)\n" + view_changes(advice);
  if (advice.needs_config_file && !is_saved)
    lines += text("Run this command with --save-config-file ", shell_word(options.config_path),
                  " to write that file.\n");
  if (has(ChangeKind::shapes)) lines += "The compiled model then takes only inputs of those sizes.\n";
  if (has(ChangeKind::quantize))
    lines += "int8 costs accuracy: check it with 'nnpa-sim compare'. --advice shapes,pins does without it.\n";
  if (!advice.is_complete)
    lines += text("The search stopped at its limit of ", options.time_limit_s,
                  " s; a longer --advice-time may find more.\n");
  for (const std::string& note : advice.notes) lines += text("Note: ", traces::printable(note), "\n");
  return lines;
}

}  // namespace nnpa::cli
