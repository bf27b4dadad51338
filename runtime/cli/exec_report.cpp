#include "nnpa/runtime/cli/exec_report.hpp"

#include <nlohmann/json.hpp>

#include "nnpa/runtime/cli/report_view.hpp"
#include "nnpa/runtime/cli/table.hpp"
#include "nnpa/runtime/graph/error.hpp"
#include "nnpa/runtime/session/machine_report.hpp"
#include "nnpa/sim/counters.hpp"
#include "nnpa/traces/text.hpp"

namespace nnpa::cli {
namespace {

std::string view_exec_work(const s390x::Outcome& outcome, bool is_timed) {
  const s390x::Tally& tally = outcome.tally();
  const sim::Simulator& simulator = outcome.simulator();
  Table table("<>>>");
  const auto add = [&](std::string_view name, std::uint64_t count, sim::Picoseconds time) {
    if (count == 0) return;
    table.add(
        {std::string(name), text(count), is_timed ? traces::format_time(traces::to_seconds(time)) : "",
         is_timed ? format_share(static_cast<double>(time), static_cast<double>(simulator.now())) : ""});
  };
  table.add({"function", "instructions", is_timed ? "time" : "", ""});
  for (std::size_t i = 0; i < isa::kFunctions.size(); ++i)
    add(isa::kFunctions[i].name, tally.instructions[i], simulator.counters().by_function[i].time);
  std::uint64_t conversions = 0;
  for (const s390x::Tally::Conversion& conversion : tally.conversions) conversions += conversion.instructions;
  add("conversions", conversions, tally.conversion_time);
  return table.render();
}

std::string view_exec_conditions(const s390x::Tally& tally) {
  const auto line = [](std::uint64_t count, std::string_view what) {
    return count == 0 ? "" : text("  ", count_of(count, "execution"), " ", what, "\n");
  };
  return line(tally.partial, "ended with condition code 3, to be continued") +
         line(tally.rejected, "ended with condition code 1, rejected") +
         line(tally.range_violations, "had a range violation");
}

}  // namespace

std::string view_exec(const std::string& program, Mode mode, const s390x::Outcome& outcome) {
  const s390x::Tally& tally = outcome.tally();
  const sim::Simulator& simulator = outcome.simulator();
  const std::string title =
      text("nnpa-sim: ", traces::printable(program), " on ", traces::printable(simulator.config().name()));
  if (tally.cores.empty())
    return text(title, " completed no NNPA instruction or conversion\n", view_exec_conditions(tally));

  const bool is_timed = mode != Mode::functional;
  std::string lines = text(title, ", ", count_of(tally.cores.size(), "thread"), "\n",
                           view_exec_work(outcome, is_timed), view_exec_conditions(tally));
  if (!is_timed) return lines;
  lines += text("Simulated time: ", traces::format_time(traces::to_seconds(simulator.now())),
                tally.cores.size() > 1 ? ", the sum over all threads" : "",
                ". The program's other code is not counted or timed.\n");
  if (const double share = simulator.counters().extrapolated_share(); share > 0)
    lines += view_extrapolation(share);
  return lines;
}

std::string exec_json(const std::vector<std::string>& command, Mode mode, const s390x::Outcome& outcome) {
  using Json = nlohmann::ordered_json;
  const s390x::Tally& tally = outcome.tally();
  Report report{.mode = mode};
  report_machine(outcome.simulator(), report);
  report.range_violations = tally.range_violations;
  report.warnings = outcome.warnings;
  // Functional mode keeps no counters, but the instructions are known.
  for (std::size_t i = 0; mode == Mode::functional && i < isa::kFunctions.size(); ++i) {
    if (tally.instructions[i] == 0) continue;
    report.counters_by_function.push_back({std::string(isa::kFunctions[i].name), tally.instructions[i]});
    report.counters.instructions += tally.instructions[i];
  }

  const Json of_a_run = Json::parse(report.to_json());
  Json json;
  for (const char* key : {"schema", "mode", "device", "simulated", "range_violations", "extrapolated_share",
                          "energy_j", "counters", "warnings"})
    json[key] = of_a_run.at(key);
  for (const char* only_for_models : {"prepare_s", "cold_s"}) json["simulated"].erase(only_for_models);
  json["simulated"]["conversion_s"] = traces::to_seconds(tally.conversion_time);
  json["counters"]["partial"] = tally.partial;
  json["counters"]["rejected"] = tally.rejected;
  for (const s390x::Tally::Conversion& conversion : tally.conversions) {
    json["counters"]["conversions"][std::string(conversion.mnemonic)] = {
        {"instructions", conversion.instructions}, {"elements", conversion.elements}};
  }
  json["cores"] = Json::array();
  for (const s390x::Tally::Core& core : tally.cores) {
    json["cores"].push_back({{"instructions", core.instructions},
                             {"conversions", core.conversions},
                             {"seconds", traces::to_seconds(core.time)}});
  }
  const s390x::Ending ending = outcome.ending;
  json["program"] = {{"command", command},
                     {"exit_status", ending.signal == 0 ? Json(ending.status) : Json()},
                     {"signal", ending.signal != 0 ? Json(ending.signal) : Json()}};
  // Arguments need not be UTF-8.
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace nnpa::cli
