#include "nnpa/runtime/session/session.hpp"

#include "nnpa/runtime/execution/boundary.hpp"
#include "nnpa/runtime/graph/stopwatch.hpp"
#include "nnpa/runtime/session/recorded_run.hpp"
#include "nnpa/runtime/session/simulation.hpp"
#include "nnpa/sim/shared_use.hpp"

namespace nnpa {

struct Session::State {
  State(Model loaded, SessionOptions options)
      : model(std::move(loaded)),
        simulation(std::move(options), model.name()),
        engine(simulation.add_engine(model, simulation.options().shape_information)) {}

  std::vector<Output> infer(const plan::Scope& inputs, const RunOptions& run) {
    execution::Hooks hooks;
    if (run.progress) hooks.progress = std::cref(run.progress);
    if (run.observer) {
      hooks.observer = [&](const std::string& node, const std::string& name, Tensor& value) {
        run.observer({node, name, value});
      };
    }
    std::vector<Output> outputs;
    std::vector<Tensor> results = engine.run(inputs, hooks, run.seed);
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!results[i]) continue;
      const ValueInfo& declared = model.outputs()[i];
      outputs.push_back({declared.name, std::move(results[i])});
      if (declared.container.empty()) continue;
      execution::MapKeys keys = execution::map_keys(model.graph(), declared.name);
      outputs.back().map_keys = std::move(keys.names);
      outputs.back().has_string_keys = keys.are_strings;
    }
    return outputs;
  }

  std::vector<Output> run(const Inputs& inputs, const RunOptions& run) {
    plan::Scope scope = execution::convert_inputs(model.graph(), inputs, engine.states().all());
    if (run.load) {
      require(run.load->cores >= 1 && run.load->cores <= sim::Load::kMaxCores,
              "the number of cores must be from 1 to ", sim::Load::kMaxCores);
    }
    const bool continues = engine.states().feed(scope, simulation.options().mode != Mode::timing);
    require(continues || !run.adds_to_report,
            "only a run that takes state from another can add to its report");
    require(!continues || !run.load, "a load repeats one request, so that cannot take state from another");
    simulation.begin(run, continues);
    std::vector<Output> outputs = infer(scope, run);
    simulation.end(run, continues);
    return outputs;
  }

  Model model;
  Simulation simulation;
  execution::Engine& engine;

  // These describe the latest run.
  std::vector<std::pair<std::string, TensorType>> output_types;
  std::optional<double> wall_seconds;
};

Session::Session(Model model, SessionOptions options) {
  translating_errors([&] { state_ = std::make_unique<State>(std::move(model), std::move(options)); });
}

Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

const Model& Session::model() const { return state_->model; }

std::vector<Output> Session::run(const Inputs& inputs, const RunOptions& options) {
  const Stopwatch stopwatch;
  state_->wall_seconds.reset();
  std::vector<Output> outputs;
  state_->simulation.execute([&] { outputs = state_->run(inputs, options); });
  state_->engine.states().commit();
  state_->output_types.clear();
  for (const Output& output : outputs) state_->output_types.emplace_back(output.name, output.tensor.type());
  state_->wall_seconds = stopwatch.seconds();
  return outputs;
}

void Session::bind_state(const StateBindings& bindings) {
  translating_errors([&] { state_->engine.bind_states(bindings); });
}

Tensor Session::state(const std::string& input) const {
  Tensor value;
  translating_errors([&] { value = state_->engine.states().value_of(input); });
  return value;
}

void Session::reset_state() { state_->engine.states().reset(); }

std::shared_ptr<const sim::Recording> recording_of(const Session& session) {
  return session.state_->simulation.recording();
}

Report::Simulated Session::elapsed() const { return state_->simulation.elapsed(); }

Report Session::report() const {
  require(state_->wall_seconds.has_value(), "there is no report until a run has succeeded");
  Report report = state_->simulation.report();
  report.outputs = state_->output_types;
  report.wall.run_s = {*state_->wall_seconds};
  return report;
}

std::string device_file(const std::string& device, const std::vector<std::string>& settings) {
  std::string toml;
  translating_errors([&] { toml = sim::Config::load(device, settings).to_toml(); });
  return toml;
}

std::string version() { return NNPA_VERSION; }

}  // namespace nnpa
