#include "nnpa/runtime/provider/provider_session.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/session/writing.hpp"
#include "nnpa/traces/formats/trace_file.hpp"

namespace nnpa::provider {
namespace {

namespace fs = std::filesystem;

std::string name_of(const std::string& model_path) {
  return model_path.empty() ? "model" : fs::path(model_path).filename().string();
}

// A file that is opened and not committed leaves nothing behind.
void check_files(const ProviderOptions& options, const std::string& model_path) {
  require(options.traces.empty() || options.session.mode != Mode::functional,
          "functional mode has no simulated time to trace");
  std::set<fs::path> taken;
  for (const std::string& input : {model_path, options.session.config_file}) {
    if (!input.empty()) taken.insert(fs::weakly_canonical(fs::absolute(input)));
  }
  Strings outputs = options.traces;
  if (!options.report.empty()) outputs.push_back(options.report);
  for (const std::string& output : outputs) {
    require(taken.insert(fs::weakly_canonical(output)).second, "'", output,
            "' is already an input or an output of this session");
  }
  writing([&] {
    traces::open_traces(options.traces);
    if (!options.report.empty()) const traces::OutputFile report(options.report);
  });
}

std::string outside_warning(const std::vector<OutsideNode>& nodes) {
  constexpr std::size_t kMostListed = 5;
  Strings names;
  for (const OutsideNode& node : nodes) {
    names.push_back(names.size() < kMostListed ? text("'", node.name, "' (", node.op, ")") : "...");
    if (names.size() > kMostListed) break;
  }
  return text("the simulated time lacks ", nodes.size(), nodes.size() == 1 ? " node" : " nodes",
              " that ONNX Runtime runs: ", joined(names));
}

}  // namespace

ProviderSession::ProviderSession(ProviderOptions options, const std::string& model_path, Warn warn)
    : options_(std::move(options)), warn_(std::move(warn)), session_(name_of(model_path), options_.session) {
  check_files(options_, model_path);
  std::ranges::for_each(options_.warnings, warn_);
}

void ProviderSession::set_graph(const Graph& graph, bool is_main) {
  session_.set_graph(graph, is_main);
  graph_is_main_ = is_main;
}

std::size_t ProviderSession::add(Graph partition) {
  const std::size_t number = session_.add(std::move(partition));
  is_in_main_graph_.push_back(graph_is_main_);
  return number;
}

void ProviderSession::begin_run() {
  is_due_ = is_in_main_graph_;
  // As with ONNX Runtime's own random operators, each run draws new numbers.
  session_.begin_run(options_.session.seed + runs_);
}

std::vector<Tensor> ProviderSession::run(std::size_t partition, const Inputs& inputs) {
  is_due_.at(partition) = true;
  std::vector<Tensor> outputs = session_.run(partition, inputs);
  is_due_[partition] = false;
  return outputs;
}

void ProviderSession::end_run() {
  if (std::ranges::count(is_due_, true) != 0) return;
  writing([&] { session_.end_run(traces::open_traces(options_.traces, {options_.trace_detail}).get()); });
  total_seconds_ += session_.elapsed().total_s;
  // A report is too slow to make after each run unasked, and most warnings show in the first.
  if (++runs_ == 1) std::ranges::for_each(report().warnings, warn_);
  if (!options_.report.empty()) write_report(options_.report);
}

Report ProviderSession::report() const {
  Report report = session_.report();
  if (!outside_.empty()) report.warnings.push_back(outside_warning(outside_));
  return report;
}

void ProviderSession::write_report(const std::string& path) const {
  using Json = nlohmann::ordered_json;
  Json section = {{"partitions", is_in_main_graph_.size()},
                  {"outside", Json::array()},
                  {"runs", runs_},
                  {"all_runs_s", total_seconds_}};
  for (const auto& [name, op, reason] : outside_)
    section["outside"].push_back({{"name", name}, {"op", op}, {"reason", reason}});
  const std::string json = section.dump(-1, ' ', false, Json::error_handler_t::replace);
  writing([&] { traces::write_file(path, report().to_json({{"provider", json}})); });
}

}  // namespace nnpa::provider
