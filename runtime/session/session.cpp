#include "nnpa/runtime/session/session.hpp"

#include "nnpa/runtime/backend/simulated/simulated_backend.hpp"
#include "nnpa/runtime/backend/simulated/warm_runs.hpp"
#include "nnpa/runtime/execution/boundary.hpp"
#include "nnpa/runtime/graph/memory_limit.hpp"
#include "nnpa/runtime/graph/stopwatch.hpp"
#include "nnpa/runtime/plan/placement/dry_run_cost_model.hpp"
#include "nnpa/runtime/session/config_file.hpp"
#include "nnpa/runtime/session/held_config_file.hpp"
#include "nnpa/runtime/session/machine_report.hpp"
#include "nnpa/runtime/session/node_reports.hpp"
#include "nnpa/runtime/session/noting_sink.hpp"
#include "nnpa/runtime/session/recorded_run.hpp"
#include "nnpa/runtime/session/writing.hpp"
#include "nnpa/runtime/stacks/stacks.hpp"
#include "nnpa/sim/kernels/parallel.hpp"

namespace nnpa {
namespace {

// Turns what the lower layers throw into the runtime's own error.
template <typename Action>
void translating_errors(const Action& action) {
  try {
    writing(action);
  } catch (const sim::ConfigError& error) {
    fail(error.what());
  } catch (const std::bad_alloc&) {
    fail("there is not enough memory");
  } catch (const std::length_error&) {
    fail("there is not enough memory");
  }
}

}  // namespace

struct Session::State {
  State(Model loaded, SessionOptions chosen)
      : model(std::move(loaded)),
        options(std::move(chosen)),
        piped_config(HeldConfigFile::in_place_of_pipe(options.config_file)),
        option_warnings(apply_compile_options(options)),
        config(sim::Config::load(options.device, options.settings)),
        backend(config, simulator_mode(options.mode), backend::SimulatedBackend::Use::execution),
        dry_runs(config, sim::Mode::timing, backend::SimulatedBackend::Use::dry_runs),
        cost_model(dry_runs, *stack.host_costs),
        threads(options.threads),
        engine(model.graph(), options, stack, backend, cost_model) {}

  std::vector<Output> infer(const plan::Scope& inputs, const RunOptions& run) {
    const MemoryLimit limit(options.max_memory);
    execution::Hooks hooks;
    if (run.progress) hooks.progress = std::cref(run.progress);
    if (run.observer) {
      hooks.observer = [&](const std::string& node, const std::string& name, Tensor& value) {
        run.observer({node, name, value});
      };
    }
    std::vector<Output> outputs;
    std::vector<Tensor> results = engine.run(inputs, hooks, run.seed, run.adds_to_report);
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
    require(options.mode != Mode::functional || (run.trace == nullptr && !run.load),
            "functional mode has no simulated time to trace or to share");
    plan::Scope scope = execution::convert_inputs(model.graph(), inputs, engine.states().all());
    if (run.load) {
      require(run.load->cores >= 1 && run.load->cores <= sim::Load::kMaxCores,
              "the number of cores must be from 1 to ", sim::Load::kMaxCores);
    }
    const bool continues = engine.states().feed(scope, options.mode != Mode::timing);
    require(continues || !run.adds_to_report,
            "only a run that takes state from another can add to its report");
    require(!continues || !run.load, "a load repeats one request, so that cannot take state from another");
    shared_use.reset();
    if (options.mode == Mode::functional) return infer(scope, run);
    if (continues) return go_on(scope, run);

    warm_runs.begin();
    std::vector<Output> outputs = infer(scope, run);
    time_warm_run(run);
    return outputs;
  }

  // What is in the cache cannot be set back, so the trace is written while the inference runs.
  std::vector<Output> go_on(const plan::Scope& scope, const RunOptions& run) {
    std::optional<NotingSink> noted;
    traces::Sink* const trace = begin_trace(run, noted);
    warm_runs.go_on(trace);
    std::vector<Output> outputs = infer(scope, run);
    backend.simulator().set_trace(nullptr);
    if (trace != nullptr) trace->finish(backend.simulator().now());
    return outputs;
  }

  traces::Sink* begin_trace(const RunOptions& run, std::optional<NotingSink>& noted) {
    if (run.trace == nullptr) return nullptr;
    traces::Header header = backend.simulator().trace_header();
    header.subject = model.name();
    header.stack = stack.name;
    header.cores = run.load ? run.load->cores : 1;
    noted.emplace(*run.trace, engine).begin(header);
    return &*noted;
  }

  // The trace is of the warm inference, or else of the load.
  void time_warm_run(const RunOptions& run) {
    const bool was_warm = warm_runs.end();
    std::optional<NotingSink> noted;
    traces::Sink* const trace = begin_trace(run, noted);

    const bool traces_run = trace != nullptr && !run.load;
    if (!was_warm || traces_run) {
      engine.profiler().begin_replay();
      warm_runs.replay(traces_run ? trace : nullptr, [&] {
        const double done = engine.profiler().end_replayed_node();
        // Writing a trace can take long enough for the user to cancel it.
        if (traces_run && run.progress) run.progress(done);
      });
    }
    sim::Picoseconds end = backend.simulator().now();
    if (run.load) {
      const sim::Load load{run.load->cores, run.load->requests, run.load->arrival_rate, run.load->seed};
      const sim::Service service = sim::serve(config, *warm_runs.recording(), load, trace);
      shared_use = describe_service(load, service);
      end = service.duration;
    }
    if (trace != nullptr) trace->finish(end);
  }

  Model model;
  SessionOptions options;
  std::unique_ptr<HeldConfigFile> piped_config;
  Strings option_warnings;
  sim::Config config;
  const plan::Stack& stack = stacks::find(options.stack);
  // The backends come before the engine, whose plans they must outlive.
  backend::SimulatedBackend backend, dry_runs;
  backend::WarmRuns warm_runs{backend.simulator()};
  plan::DryRunCostModel cost_model;
  kernels::ThreadScope threads;
  execution::Engine engine;

  // These describe the latest run.
  std::vector<std::pair<std::string, TensorType>> output_types;
  std::optional<SharedUse> shared_use;
  std::optional<double> wall_seconds;
};

Session::Session(Model model, SessionOptions options) {
  require(options.threads >= 0, "the number of threads must not be negative");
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
  translating_errors([&] { state_->threads.run([&] { outputs = state_->run(inputs, options); }); });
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
  return session.state_->warm_runs.recording();
}

Report::Simulated Session::elapsed() const { return describe_times(state_->backend.simulator()); }

Report Session::report() const {
  require(state_->wall_seconds.has_value(), "there is no report until a run has succeeded");
  Report report{.mode = state_->options.mode, .placement = state_->options.placement};
  report.stack = state_->options.stack;
  report_machine(state_->backend.simulator(), report);
  report.warnings = state_->option_warnings;
  std::ranges::copy(state_->engine.planner().warnings(), std::back_inserter(report.warnings));
  report_nodes(state_->engine, state_->engine.profiler().regions(), report);
  report_pins(state_->engine, report);
  if (report.mode != Mode::functional) {
    translating_errors(
        [&] { report.simulated.prepare_s = traces::to_seconds(state_->engine.preparation_time()); });
    report.simulated.cold_s = traces::to_seconds(state_->warm_runs.cold_time());
  }
  report.shared_use = state_->shared_use;
  if (report.shared_use)
    std::ranges::move(report.shared_use->warnings(), std::back_inserter(report.warnings));
  if (!state_->model.graph().why_weights_are_absent.empty())
    report.warnings.emplace_back(
        "the weights' file is not there, so the plan takes all weights to fit 16 bits");
  report.outputs = state_->output_types;
  report.wall.run_s = {*state_->wall_seconds};
  if (report.mode == Mode::timing && report.counters.instructions != 0) {
    report.warnings.push_back(
        text("timing mode computes no values, so it cannot see a range violation",
             state_->stack.overflow.falls_back ? " or the fallback to the host that follows one" : ""));
  }
  return report;
}

std::string device_file(const std::string& device, const std::vector<std::string>& settings) {
  std::string toml;
  translating_errors([&] { toml = sim::Config::load(device, settings).to_toml(); });
  return toml;
}

std::string version() { return NNPA_VERSION; }

}  // namespace nnpa
