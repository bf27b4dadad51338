#include "nnpa/runtime/studies/error_range.hpp"

#include <array>

#include "nnpa/runtime/studies/accuracy.hpp"
#include "nnpa/runtime/studies/stand_in.hpp"
#include "nnpa/traces/log/silence.hpp"

namespace nnpa {
namespace {

constexpr std::string_view kAccumulationKey = "architecture.accumulation";
constexpr std::array<std::string_view, 3> kAccumulations = {"fp32", "dlfloat16_chunked", "dlfloat16"};

bool accumulates_in(const Report& report, std::string_view way) {
  return std::ranges::any_of(report.device_settings, [&](const auto& setting) {
    return setting.first == kAccumulationKey && setting.second == text("\"", way, "\"");
  });
}

}  // namespace

void add_error_range(const Model& model, const InputSets& sets, const CompareOptions& options,
                     const std::vector<SessionOptions>& sessions, Comparison& comparison) {
  const log::Silence silence;
  const auto open = [&](const PathAccuracy& path, SessionOptions session) {
    session.mode = Mode::functional;
    return StandIn(path.is_reference_model ? *options.reference : model, model, std::move(session));
  };
  std::vector<std::vector<Output>> expected;
  {
    StandIn reference = open(comparison.paths[0], sessions[0]);
    for (std::size_t set = 0; set < sets.count; ++set) expected.push_back(reference.run(sets.load(set)));
  }

  const auto runs =
      static_cast<double>(sets.count * (comparison.paths.size() - 1) * (kAccumulations.size() - 1));
  double runs_done = 0;
  const auto progress = [&](double share) {
    if (options.progress) options.progress((runs_done + share) / runs);
  };
  const auto measure = [&](const PathAccuracy& path, SessionOptions chosen, std::string_view way) {
    chosen.settings.push_back(text(kAccumulationKey, "=", way));
    StandIn session = open(path, std::move(chosen));
    OutputTally tally(options.threshold);
    for (std::size_t set = 0; set < sets.count; ++set, ++runs_done) {
      const std::vector<Output> got = session.run(sets.load(set), {.progress = progress});
      tally.add(got, expected[set], session.report());
    }
    return tally.result("");
  };
  for (std::size_t i = 1; i < comparison.paths.size(); ++i) {
    PathAccuracy& path = comparison.paths[i];
    for (const std::string_view way : kAccumulations) {
      const PathAccuracy result = accumulates_in(path.report, way) ? path : measure(path, sessions[i], way);
      path.accumulations.push_back({std::string(way), result.error(), result.outputs});
    }
  }
}

}  // namespace nnpa
