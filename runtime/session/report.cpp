#include "nnpa/runtime/session/report.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "nnpa/runtime/graph/error.hpp"
#include "nnpa/runtime/graph/option_text.hpp"

namespace nnpa {
namespace {

using ReportJson = nlohmann::ordered_json;

ReportJson macs_json(const MacCounts& macs) {
  return {{"fp16", macs.fp16}, {"s8", macs.s8}, {"host", macs.host}};
}

ReportJson device_json(const Report& report) {
  ReportJson device = {{"name", report.device_name}};
  for (const auto& [key, toml] : report.device_settings) {
    // TOML's numbers, booleans and plain strings are JSON's too.
    const ReportJson value = ReportJson::parse(toml, nullptr, false);
    device[key] = value.is_discarded() ? ReportJson(toml) : value;
  }
  return device;
}

ReportJson counters_json(const Counters& counters) {
  ReportJson json = {{"instructions", counters.instructions},
                     {"cycles", counters.cycles},
                     {"bytes_read", counters.bytes_read},
                     {"bytes_written", counters.bytes_written},
                     {"dram_bytes", counters.dram_bytes}};
  for (const Counters::Unit& unit : counters.units) {
    json["units"][unit.name] = {{"micro_ops", unit.micro_ops},
                                {"busy_cycles", unit.busy_cycles},
                                {"operand_stall_cycles", unit.operand_stall_cycles},
                                {"buffer_stall_cycles", unit.buffer_stall_cycles},
                                {"memory_stall_cycles", unit.memory_stall_cycles}};
  }
  return json;
}

ReportJson shared_use_json(const SharedUse& use) {
  return {{"cores", use.cores},
          {"requests", use.requests},
          {"arrival_rate", use.arrival_rate},
          {"duration_s", use.duration_s},
          {"requests_per_s", use.requests_per_s},
          {"mean_s", use.mean_s},
          {"p50_s", use.p50_s},
          {"p99_s", use.p99_s},
          {"max_s", use.max_s},
          {"mean_waiting_s", use.mean_waiting_s},
          {"mean_queueing_s", use.mean_queueing_s},
          {"utilisation", use.utilisation},
          {"saturation_rate", use.saturation_rate}};
}

ReportJson node_json(const NodeReport& node) {
  ReportJson json = {{"name", node.name},
                     {"op", node.op},
                     {"unit", node.unit},
                     {"precision", node.precision},
                     {"reason", node.reason},
                     {"seconds", node.seconds},
                     {"layout_seconds", node.layout_seconds},
                     {"host_seconds", node.host_seconds},
                     {"macs", macs_json(node.macs)},
                     {"saturated", node.saturated},
                     {"range_violations", node.range_violations}};
  if (node.shape) json["shape"] = *node.shape;
  if (!node.host_reason.empty()) json["host_reason"] = node.host_reason;
  if (!node.fused_into.empty()) json["fused_into"] = node.fused_into;
  return json;
}

}  // namespace

std::vector<std::string> SharedUse::warnings() const {
  // With this many, ten requests lie beyond the 99th percentile.
  constexpr std::uint64_t kFewestRequests = 1000;
  std::vector<std::string> found;
  if (arrival_rate == 0) return found;
  if (arrival_rate >= saturation_rate) {
    found.push_back(fmt::format(
        "overload: requests arrive at {:.6g} a second, and {} at most {:.6g}. The queue grows without end, "
        "so the latencies show only how many requests were simulated",
        arrival_rate, cores == 1 ? "1 core serves" : fmt::format("{} cores serve", cores), saturation_rate));
  }
  if (requests < kFewestRequests) {
    found.push_back(
        fmt::format("too few requests for a p99: it takes at least {}, and more near full load, but {} {} "
                    "simulated. Ask for more, or use the capacity study",
                    kFewestRequests, requests, requests == 1 ? "was" : "were"));
  }
  return found;
}

std::string Report::to_json() const { return to_json({}); }

std::string Report::to_json(const Sections& sections) const {
  ReportJson json = {{"schema", kSchema},
                     {"mode", to_text(mode)},
                     {"placement", to_text(placement)},
                     {"stack", to_text(stack)},
                     {"device", device_json(*this)}};
  json["simulated"] = {{"total_s", simulated.total_s},      {"device_s", simulated.device_s},
                       {"layout_s", simulated.layout_s},    {"host_s", simulated.host_s},
                       {"prepare_s", simulated.prepare_s},  {"cold_s", simulated.cold_s},
                       {"dram_bytes", simulated.dram_bytes}};
  for (const auto& [key, section] : sections) {
    json[key] = ReportJson::parse(section, nullptr, false);
    require(!json[key].is_discarded(), "the report's section '", key, "' is not JSON");
  }
  json["macs"] = macs_json(macs);
  json["range_violations"] = range_violations;
  json["saturated"] = saturated;
  json["extrapolated_share"] = extrapolated_share;
  json["energy_j"] = energy_j;
  json["counters"] = counters_json(counters);
  json["counters"]["functions"] = ReportJson::object();
  for (const Counters& function : counters_by_function)
    json["counters"]["functions"][function.function] = counters_json(function);
  json["counters"]["perf_events"] = ReportJson::object();
  for (const auto& [event, count] : perf_events) json["counters"]["perf_events"][event] = count;
  if (shared_use) json["shared_use"] = shared_use_json(*shared_use);
  json["nodes"] = ReportJson::array();
  for (const NodeReport& node : nodes) json["nodes"].push_back(node_json(node));
  json["outputs"] = ReportJson::array();
  for (const auto& [name, type] : outputs)
    json["outputs"].push_back({{"name", name}, {"dtype", dtype_name(type.dtype)}, {"shape", type.shape}});
  json["warnings"] = warnings;
  json["wall"] = {{"load_s", wall.load_s}, {"run_s", wall.run_s}};
  // A model's names need not be UTF-8.
  return json.dump(2, ' ', false, ReportJson::error_handler_t::replace) + "\n";
}

}  // namespace nnpa
