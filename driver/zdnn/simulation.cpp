// Builds the simulation, and opens and closes its trace.
#include "simulation.hpp"

#include <tbb/global_control.h>

#include <cerrno>

#include "nnpa/traces/formats/trace_file.hpp"

namespace nnpa::zdnn {

Simulation::Simulation(const SimulationSettings& settings)
    : simulator_(sim::Config::load(settings.device, settings.overrides), settings.mode),
      driver_(simulator_),
      thread_limit_(settings.threads) {
  if (settings.trace.empty()) return;
  trace_ = traces::open_trace(settings.trace);
  traces::Header header = simulator_.trace_header();
  header.subject = program_invocation_short_name;
  trace_->begin(header);
  simulator_.set_trace(trace_.get());
}

kernels::ThreadScope& Simulation::threads() { return threads_ ? *threads_ : threads_.emplace(thread_limit_); }

void Simulation::release_threads() {
  if (!threads_) return;
  threads_.reset();
  tbb::task_scheduler_handle scheduler{tbb::attach{}};
  tbb::finalize(scheduler, std::nothrow);
}

void Simulation::finish_trace() {
  simulator_.set_trace(nullptr);
  if (const auto trace = std::move(trace_)) trace->finish(simulator_.now());
}

void Simulation::abandon_trace() {
  simulator_.set_trace(nullptr);
  trace_.reset();
}

}  // namespace nnpa::zdnn
