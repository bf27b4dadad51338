#include "nnpa/runtime/session/simulation.hpp"

#include "nnpa/runtime/graph/memory_limit.hpp"
#include "nnpa/runtime/session/config_file.hpp"
#include "nnpa/runtime/session/machine_report.hpp"
#include "nnpa/runtime/session/node_reports.hpp"
#include "nnpa/runtime/stacks/stacks.hpp"

namespace nnpa {
namespace {

SessionOptions checked(SessionOptions options) {
  require(options.threads >= 0, "the number of threads must not be negative");
  return options;
}

void add_new(Strings& warnings, const Strings& more) {
  const Strings known = warnings;
  std::ranges::copy_if(more, std::back_inserter(warnings),
                       [&](const std::string& warning) { return std::ranges::count(known, warning) == 0; });
}

}  // namespace

Simulation::Simulation(SessionOptions options, std::string subject)
    : options_(checked(std::move(options))),
      subject_(std::move(subject)),
      piped_config_(HeldConfigFile::in_place_of_pipe(options_.config_file)),
      option_warnings_(apply_compile_options(options_)),
      config_(sim::Config::load(options_.device, options_.settings)),
      stack_(stacks::find(options_.stack)),
      backend_(config_, simulator_mode(options_.mode), backend::SimulatedBackend::Use::execution),
      dry_runs_(config_, sim::Mode::timing, backend::SimulatedBackend::Use::dry_runs),
      cost_model_(dry_runs_, *stack_.host_costs),
      threads_(options_.threads) {}

execution::Engine& Simulation::add_engine(Model model, const std::string& shape_information) {
  SessionOptions options = options_;
  options.shape_information = shape_information;
  const Graph& graph = models_.emplace_back(std::move(model)).graph();
  return engines_.emplace_back(graph, options, stack_, backend_, cost_model_, profiler_);
}

void Simulation::execute(const std::function<void()>& action) {
  translating_errors([&] {
    threads_.run([&] {
      const MemoryLimit limit(options_.max_memory);
      action();
    });
  });
}

void Simulation::begin(const RunOptions& run, bool continues) {
  require(options_.mode != Mode::functional || (run.trace == nullptr && !run.load),
          "functional mode has no simulated time to trace or to share");
  shared_use_.reset();
  if (options_.mode != Mode::functional) {
    // What is in the cache cannot be set back, so an inference that continues is traced while it runs.
    continues ? warm_runs_.go_on(begin_trace(run)) : warm_runs_.begin();
  }
  profiler_.begin_run(run.adds_to_report);
}

void Simulation::end(const RunOptions& run, bool continues) {
  if (options_.mode == Mode::functional) return;
  if (!continues) return time_warm_run(run);
  backend_.simulator().set_trace(nullptr);
  if (run.trace != nullptr) trace_->finish(backend_.simulator().now());
}

traces::Sink* Simulation::begin_trace(const RunOptions& run) {
  if (run.trace == nullptr) return nullptr;
  traces::Header header = backend_.simulator().trace_header();
  header.subject = subject_;
  header.stack = stack_.name;
  header.cores = run.load ? run.load->cores : 1;
  trace_.emplace(*run.trace, profiler_).begin(header);
  return &*trace_;
}

// The trace is of the warm inference, or else of the load.
void Simulation::time_warm_run(const RunOptions& run) {
  const bool was_warm = warm_runs_.end();
  traces::Sink* const trace = begin_trace(run);

  const bool traces_run = trace != nullptr && !run.load;
  if (!was_warm || traces_run) {
    profiler_.begin_replay();
    warm_runs_.replay(traces_run ? trace : nullptr, [&] {
      const double done = profiler_.end_replayed_node();
      // Writing a trace can take long enough for the user to cancel it.
      if (traces_run && run.progress) run.progress(done);
    });
  }
  sim::Picoseconds end = backend_.simulator().now();
  if (run.load) {
    const sim::Load load{run.load->cores, run.load->requests, run.load->arrival_rate, run.load->seed};
    const sim::Service service = sim::serve(config_, *warm_runs_.recording(), load, trace);
    shared_use_ = describe_service(load, service);
    end = service.duration;
  }
  if (trace != nullptr) trace->finish(end);
}

Report::Simulated Simulation::elapsed() const { return describe_times(backend_.simulator()); }

// A rule of the config file has missed only if it has missed in every engine. Its warnings start with its
// place in the file, and may give different causes.
Strings Simulation::pin_warnings(const Report& report) const {
  const auto rule_of = [](const std::string& warning) { return warning.substr(0, warning.find(']')); };
  Strings warnings = nnpa::pin_warnings(engines_.front(), report);
  for (std::size_t i = 1; i < engines_.size(); ++i) {
    const Strings others = nnpa::pin_warnings(engines_[i], report);
    std::erase_if(warnings, [&](const std::string& warning) {
      return std::ranges::count(others, rule_of(warning), rule_of) == 0;
    });
  }
  return warnings;
}

Report Simulation::report() const {
  Report report{.mode = options_.mode, .placement = options_.placement};
  report.stack = options_.stack;
  report_machine(backend_.simulator(), report);
  report.warnings = option_warnings_;
  for (const execution::Engine& engine : engines_) add_new(report.warnings, engine.planner().warnings());
  if (engines_.empty()) return report;

  report_nodes(profiler_, profiler_.regions(), report);
  add_new(report.warnings, pin_warnings(report));
  if (report.mode != Mode::functional) {
    translating_errors(
        [&] { report.simulated.prepare_s = traces::to_seconds(engines_.front().preparation_time()); });
    report.simulated.cold_s = traces::to_seconds(warm_runs_.cold_time());
  }
  report.shared_use = shared_use_;
  if (shared_use_) add_new(report.warnings, shared_use_->warnings());
  if (!models_.front().graph().why_weights_are_absent.empty())
    report.warnings.emplace_back(
        "the weights' file is not there, so the plan takes all weights to fit 16 bits");
  if (report.mode == Mode::timing && report.counters.instructions != 0) {
    report.warnings.push_back(
        text("timing mode computes no values, so it cannot see a range violation",
             stack_.overflow.falls_back ? " or the fallback to the host that follows one" : ""));
  }
  return report;
}

}  // namespace nnpa
