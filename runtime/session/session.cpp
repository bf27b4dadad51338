#include "nnpa/runtime/session/session.hpp"

#include <chrono>

#include "nnpa/runtime/graph/memory_limit.hpp"
#include "nnpa/runtime/session/execution/boundary.hpp"
#include "nnpa/runtime/session/execution/interpreter.hpp"
#include "nnpa/runtime/session/execution/machine_report.hpp"
#include "nnpa/runtime/session/writing.hpp"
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

sim::Mode simulator_mode(Mode mode) {
  switch (mode) {
    case Mode::functional: return sim::Mode::functional;
    case Mode::timing: return sim::Mode::timing;
    case Mode::lockstep: return sim::Mode::lockstep;
    default: return sim::Mode::full;
  }
}

}  // namespace

struct Session::State {
  State(Model loaded, SessionOptions chosen)
      : model(std::move(loaded)),
        options(std::move(chosen)),
        config(sim::Config::load(options.device, options.settings)),
        machine(config, simulator_mode(options.mode)),
        threads(options.threads),
        planner(model.graph(), options, config),
        start(plan::Remainder::whole(model.graph())),
        ledger(machine.simulator(), planner.survey().nodes),
        executor(machine, ledger) {
    execution::check_signature(model);
    machine.simulator().set_weight_footprint(planner.weight_footprint());
    for (const ValueInfo& input : model.inputs()) {
      if (is_half(input.dtype)) start.declared[input.name] = input.dtype;
    }
  }

  std::vector<Output> infer(const plan::Scope& inputs, const RunOptions& run) {
    const MemoryLimit limit(options.max_memory);
    planner.trim(start);
    std::vector<Tensor> results = execution::Interpreter(planner, executor, ledger, run).run(start, inputs);
    ledger.turn_to(nullptr);
    return execution::release_outputs(model, std::move(results), options.mode != Mode::timing);
  }

  std::vector<Output> run(const Inputs& inputs, const RunOptions& run) {
    require(options.mode != Mode::functional || (run.trace == nullptr && !run.load),
            "functional mode has no simulated time to trace or to share");
    const plan::Scope scope = execution::admit_inputs(model, inputs);
    sim::Simulator& simulator = machine.simulator();
    // Whatever a failed run left behind goes first: its sink may be gone.
    simulator.set_trace(nullptr);
    simulator.stop_recording();
    ledger.begin_run();
    shared_use.reset();

    traces::Header header = run.trace != nullptr ? simulator.trace_header() : traces::Header{};
    header.subject = model.name();
    header.cores = run.load ? run.load->cores : 1;
    if (run.load) {
      require(header.cores >= 1 && header.cores <= sim::Load::kMaxCores,
              "the number of cores must be from 1 to ", sim::Load::kMaxCores);
      simulator.start_recording();
    }
    if (run.trace != nullptr) run.trace->begin(header);
    if (!run.load) simulator.set_trace(run.trace);

    std::vector<Output> outputs = infer(scope, run);
    simulator.set_trace(nullptr);
    sim::Picoseconds end = simulator.now();
    if (run.load) {
      const sim::Load load{run.load->cores, run.load->requests, run.load->arrival_rate, run.load->seed};
      const sim::Service service = sim::serve(config, *simulator.stop_recording(), load, run.trace);
      shared_use = execution::describe_service(load, service);
      end = service.duration;
    }
    if (run.trace != nullptr) run.trace->finish(end);
    return outputs;
  }

  Model model;
  SessionOptions options;
  sim::Config config;
  // Before the plans, whose weights it must outlive.
  plan::Machine machine;
  kernels::ThreadScope threads;
  plan::Planner planner;
  plan::Remainder start;
  execution::Ledger ledger;
  execution::Executor executor;

  // Of the latest run.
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
  const auto started = std::chrono::steady_clock::now();
  state_->wall_seconds.reset();
  std::vector<Output> outputs;
  translating_errors([&] { state_->threads.run([&] { outputs = state_->run(inputs, options); }); });
  state_->output_types.clear();
  for (const Output& output : outputs) state_->output_types.emplace_back(output.name, output.tensor.type());
  state_->wall_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
  return outputs;
}

Report Session::report() const {
  require(state_->wall_seconds.has_value(), "there is no report until a run has succeeded");
  Report report{.mode = state_->options.mode, .placement = state_->options.placement};
  execution::report_machine(state_->machine.simulator(), report);
  report.warnings = state_->planner.warnings();
  state_->ledger.report(report);
  report.shared_use = state_->shared_use;
  report.outputs = state_->output_types;
  report.wall.run_s = {*state_->wall_seconds};
  if (report.mode == Mode::timing && report.counters.instructions != 0) {
    report.warnings.emplace_back(
        "timing mode computes no values, so it cannot see a range violation or the fallback to the host that "
        "follows one");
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
