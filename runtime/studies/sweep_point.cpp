#include "nnpa/runtime/studies/sweep_point.hpp"

#include <numeric>

#include "nnpa/runtime/data/input_shapes.hpp"
#include "nnpa/runtime/graph/messages.hpp"
#include "nnpa/runtime/studies/compile_options.hpp"
#include "nnpa/traces/analysis/trace_analysis.hpp"

namespace nnpa {
namespace {

struct PointResult {
  Report report;
  traces::TraceAnalysis analysis;
  double host_only_s = 0;
  /// Inferences and samples a second, and the latency that 99% of requests meet.
  double requests_per_s = 0, throughput = 0, p99_s = 0;
  Generation generation;
  Capacity capacity;
  std::string warning;

  /// For one request after another, on one core.
  void set_unloaded(std::int64_t batch) {
    p99_s = report.simulated.total_s;
    requests_per_s = p99_s > 0 ? 1 / p99_s : 0;
    throughput = requests_per_s * static_cast<double>(batch);
  }
};

using Figures = std::vector<std::pair<std::string, double>>;

Figures generation_figures(const Generation& generation) {
  const double later_s = std::accumulate(generation.token_s.begin(), generation.token_s.end(), 0.0);
  return {{"first_token_s", generation.first_token_s},
          {"token_s", later_s / static_cast<double>(std::max<std::size_t>(generation.token_s.size(), 1))},
          {"tokens_per_s", generation.tokens_per_s}};
}

Figures capacity_figures(const Capacity& capacity) {
  const CapacityPoint* best = capacity.best();
  return {{"max_rate", capacity.max_rate()},
          {"best_batch", best != nullptr ? best->batch : 0},
          {"best_cores", best != nullptr ? best->cores : 0},
          {"host_max_rate", capacity.host_points.empty() ? capacity.max_rate() : capacity.host_max_rate()}};
}

Figures point_figures(const PointResult& result, PointKind kind) {
  using traces::Unit;
  const Report& report = result.report;
  const traces::CostFigures total = result.analysis.total();
  const auto macs = static_cast<double>(report.macs.total());
  Figures figures = {
      {"total_s", report.simulated.total_s},
      {"device_s", report.simulated.device_s},
      {"layout_s", report.simulated.layout_s},
      {"host_s", report.simulated.host_s},
      {"host_only_s", result.host_only_s},
      {"energy_j", report.energy_j},
      {"utilisation",
       result.analysis.utilisation(Unit::fp16_array) + result.analysis.utilisation(Unit::s8_array)},
      {"activation_utilisation", result.analysis.utilisation(Unit::activation)},
      {"mover_utilisation", result.analysis.utilisation(Unit::mover)},
      {"write_back_utilisation", result.analysis.utilisation(Unit::write_back)},
      {"offloaded", macs > 0 ? static_cast<double>(report.macs.fp16 + report.macs.s8) / macs : 0},
      {"compute_s", total.compute_s},
      {"memory_s", total.memory_s},
      {"overhead_s", total.overhead_s},
      {"requests_per_s", result.requests_per_s},
      {"throughput", result.throughput},
      {"p99_s", result.p99_s}};
  if (kind == PointKind::generation)
    std::ranges::move(generation_figures(result.generation), std::back_inserter(figures));
  if (kind == PointKind::capacity)
    std::ranges::move(capacity_figures(result.capacity), std::back_inserter(figures));
  return figures;
}

void put_under_load(Session& session, const SweepSpec& spec, std::int64_t batch, PointResult& result) {
  Load load = *spec.load;
  load.seed = spec.generate.seed;
  if (load.requests == 0)
    load.requests =
        load.arrival_rate > 0 ? SweepSpec::kRandomRequests : Load::kRequestsForEachCore * load.cores;
  session.run(spec.inputs, {.load = load});
  const SharedUse use = session.report().shared_use.value();
  result.requests_per_s = use.requests_per_s;
  result.throughput = use.requests_per_s * static_cast<double>(batch);
  result.p99_s = use.p99_s;
  result.warning = joined(use.warnings(), "; ");
}

void measure_inference(const Model& model, SweepSpec spec, PointResult& result) {
  generate_inputs(spec.inputs, model, spec.generate);
  Session session(model, spec.session);
  session.run(spec.inputs, {.trace = traces::analyze_run(result.analysis, {.timeline = false}).get()});
  result.report = session.report();
  const std::int64_t batch = batch_size_of(model, spec.inputs).value_or(1);
  result.set_unloaded(batch);
  if (spec.load) put_under_load(session, spec, batch, result);

  result.host_only_s = result.report.simulated.total_s;
  if (result.analysis.total().instructions == 0) return;
  Session on_host(model, on_host_alone(spec.session));
  on_host.run(spec.inputs);
  result.host_only_s = on_host.elapsed().total_s;
}

void measure_generation(const Model& model, const SweepSpec& spec, PointResult& result) {
  DecodingOptions options = *spec.decoding;
  options.sizes = spec.generate;
  options.inputs = spec.inputs;
  const std::unique_ptr<traces::Sink> analyzer = traces::analyze_run(result.analysis, {.timeline = false});
  options.trace = analyzer.get();
  result.generation = generate(model, spec.session, options);
  result.report = result.generation.whole;
  result.set_unloaded(result.generation.batch);
  options.trace = nullptr;
  result.host_only_s = result.analysis.total().instructions == 0
                           ? result.report.simulated.total_s
                           : generate(model, on_host_alone(spec.session), options).whole.simulated.total_s;
}

// The figures of an inference are those of one batch of the best size.
void measure_capacity(const Model& model, SweepSpec spec, PointResult& result) {
  CapacityOptions options = *spec.capacity;
  options.sizes = spec.generate;
  options.inputs = spec.inputs;
  result.capacity = find_capacity(model, spec.session, options);
  const CapacityPoint* best = result.capacity.best();
  if (best != nullptr && best->batch > 1 && spec.inputs.empty()) spec.generate.batch = best->batch;
  measure_inference(model, spec, result);
  result.requests_per_s = result.throughput = result.capacity.max_rate();
  if (best != nullptr) {
    result.p99_s = best->at_max_rate.p99_s;
  } else {
    result.warning = "no rate meets the goal";
  }
}

}  // namespace

PointKind kind_of_points(const SweepSpec& spec) {
  if (spec.decoding) return PointKind::generation;
  return spec.capacity ? PointKind::capacity : PointKind::inference;
}

const std::vector<std::string>& figure_names_of(PointKind kind) {
  static const auto names = [] {
    std::map<PointKind, std::vector<std::string>> by_kind;
    for (const PointKind each : {PointKind::inference, PointKind::generation, PointKind::capacity}) {
      for (const auto& figure : point_figures({}, each)) by_kind[each].push_back(figure.first);
    }
    return by_kind;
  }();
  return names.at(kind);
}

void measure_point(const Model& model, const SweepSpec& spec, SweepRow& row) {
  PointResult result;
  const PointKind kind = kind_of_points(spec);
  switch (kind) {
    case PointKind::inference: measure_inference(model, spec, result); break;
    case PointKind::generation: measure_generation(model, spec, result); break;
    case PointKind::capacity: measure_capacity(model, spec, result); break;
  }
  for (const auto& figure : point_figures(result, kind)) row.figures.push_back(figure.second);
  row.warning = result.warning;
}

}  // namespace nnpa
