// Finds the matrix products that int8 makes faster.
#include "nnpa/runtime/session/config_file.hpp"
#include "nnpa/runtime/studies/advice_search.hpp"
#include "nnpa/runtime/studies/node_groups.hpp"

namespace nnpa {
namespace {

GroupSet newly_quantized(const NodeGroups& groups, const Report& before, const Report& after) {
  std::set<std::string> names;
  for (const NodeReport& node : after.nodes) {
    if (node.precision == "s8") names.insert(node.name);
  }
  for (const NodeReport& node : before.nodes) {
    if (node.precision == "s8") names.erase(node.name);
  }
  return groups.where([&](const NodeReport& node) { return names.contains(node.name); });
}

}  // namespace

std::optional<Proposal> propose_quantization(Trials& trials, const Trial& now) {
  if (now.options.quantization || now.report.macs.fp16 == 0) return std::nullopt;
  SessionOptions options = now.options;
  apply_quantization_flags(options, {"--nnpa-quant-dynamic"});
  for (auto& entry : options.pins) {
    if (!entry.second.on_device.value_or(true)) entry.second.quantize = false;
  }
  std::optional<Trial> best = trials.attempt(options);
  // A device without int8 quantizes nothing.
  if (!best || best->report.macs.s8 == now.report.macs.s8) return std::nullopt;

  // Small products lose more by finding their scales than they gain. The likeliest losers are tried first.
  const NodeGroups groups(trials.model(), now.report);
  const std::vector<double> in_int8 = groups.seconds_in(best->report);
  std::multimap<double, GroupSet> by_gain;
  for (const GroupSet& kind : groups.by_kind(newly_quantized(groups, now.report, best->report))) {
    double gain = 0;
    for (const std::size_t index : kind) gain += groups[index].carrier.seconds - in_int8[index];
    by_gain.emplace(gain, kind);
  }
  for (const auto& entry : by_gain) {
    if (!trials.has_time()) break;
    trials.improve(*best, groups.pinned(best->options, entry.second, {.quantize = false}));
  }

  const GroupSet quantized = newly_quantized(groups, now.report, best->report);
  if (quantized.empty() || !is_worthwhile(now.seconds(), best->seconds())) return std::nullopt;
  const std::string summary = text("quantize ", groups.describe(quantized), " to int8");
  return Proposal{std::move(*best), {ChangeKind::quantize, summary, groups.names(quantized)}};
}

}  // namespace nnpa
