#include "nnpa/runtime/studies/slow_quantization.hpp"

#include <ranges>

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/studies/compile_options.hpp"
#include "nnpa/runtime/studies/side_run.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa {

std::optional<std::string> slow_quantization_warning(const Report& quantized, const Report& unquantized) {
  if (quantized.simulated.total_s <= unquantized.simulated.total_s) return std::nullopt;
  std::map<std::string_view, const NodeReport*> before;
  for (const NodeReport& node : unquantized.nodes) before[node.name] = &node;
  std::multimap<double, std::string, std::greater<>> by_loss;
  for (const NodeReport& node : quantized.nodes) {
    const auto was = before.find(node.name);
    if (node.precision == "s8" && node.fused_into.empty() && was != before.end() &&
        was->second->precision != "s8")
      by_loss.emplace(node.seconds - was->second->seconds, node.name);
  }
  if (by_loss.empty()) return std::nullopt;
  // If no such node is slower itself, their neighbours have paid for them, and all are to blame.
  if (by_loss.begin()->first > 0) by_loss.erase(by_loss.lower_bound(0), by_loss.end());

  constexpr std::size_t kMostNamed = 5;
  std::vector<std::string> named;
  for (const auto& [loss, name] : by_loss | std::views::take(kMostNamed))
    named.push_back(text("'", name, "'", loss > 0 ? text(" (+", traces::format_time(loss), ")") : ""));
  if (by_loss.size() > kMostNamed) named.push_back(text("and ", by_loss.size() - kMostNamed, " more"));
  return text("quantization made the model slower: ", traces::format_time(quantized.simulated.total_s),
              " against ", traces::format_time(unquantized.simulated.total_s), " without it. The loss is at ",
              joined(named), ". 'nnpa-sim quantize' uses s8 only where it pays");
}

std::optional<std::string> slow_quantization_warning(const Model& model, const Inputs& inputs,
                                                     const SessionOptions& options, const Report& report,
                                                     const std::function<void(double)>& progress) {
  if (report.mode == Mode::functional || std::ranges::count(report.nodes, "s8", &NodeReport::precision) == 0)
    return std::nullopt;
  const SessionOptions completed = with_compile_options(options);
  if (!completed.quantization) return std::nullopt;
  const SideRun run = run_aside(model, inputs, without_quantization(completed, model.graph()), progress);
  return run.report ? slow_quantization_warning(report, *run.report) : std::nullopt;
}

}  // namespace nnpa
