// The studies, for Python. Each gives its result as the JSON that its command writes.
#include "bindings.hpp"
#include "nnpa/runtime/studies/advice.hpp"
#include "nnpa/runtime/studies/capacity.hpp"
#include "nnpa/runtime/studies/check.hpp"
#include "nnpa/runtime/studies/compare.hpp"
#include "nnpa/runtime/studies/estimate.hpp"
#include "nnpa/runtime/studies/generate.hpp"
#include "nnpa/runtime/studies/quantize.hpp"
#include "nnpa/runtime/studies/slow_quantization.hpp"
#include "nnpa/runtime/studies/sweep.hpp"
#include "nnpa/traces/formats/trace_file.hpp"

namespace nnpa {
namespace {

std::string estimate_json(const Model& model, const Feed& feed, const SessionOptions& options,
                          double time_limit) {
  return estimate_onnx_mlir(model, feed.inputs(), {options, time_limit, signal_checker()}).to_json();
}

std::string advice_json(const Model& model, const Feed& feed, const SessionOptions& options,
                        const std::string& kinds, double time_limit, const std::string& config_path) {
  return advise(model, feed.inputs(),
                {options, parse_change_kinds(kinds), time_limit, config_path, signal_checker()})
      .to_json();
}

std::string check_json(const Model& model, const Feed& feed, const std::vector<Output>& outputs,
                       const SessionOptions& options, double max_error, bool finds_culprit) {
  return check_outputs(model, feed.inputs(), outputs, {options, max_error, finds_culprit, signal_checker()})
      .to_json();
}

py::list slow_quantization(const Session& session, const Feed& feed, const SessionOptions& options) {
  std::vector<std::string> warnings;
  {
    const py::gil_scoped_release released;
    if (auto warning = slow_quantization_warning(session.model(), feed.inputs(), options, session.report(),
                                                 signal_checker()))
      warnings.push_back(std::move(*warning));
  }
  return as_bytes(warnings);
}

/// One point of a sweep: its figures by name, or none and the reason.
py::tuple time_point(const Model& model, const SessionOptions& options, const GenerateOptions& generate,
                     const std::vector<std::pair<std::string, std::string>>& point) {
  SweepSpec spec{.session = options, .generate = generate};
  spec.session.seed = generate.seed;
  for (const auto& [key, value] : point) spec.axes.push_back({key, {value}});
  const Sweep sweep(model, std::move(spec));
  SweepRow row;
  {
    const py::gil_scoped_release released;
    row = sweep.run(0);
  }
  py::dict figures;
  for (std::size_t i = 0; i < row.figures.size(); ++i) figures[py::str(sweep.figures()[i])] = row.figures[i];
  return py::make_tuple(figures, py::bytes(row.reason), py::bytes(row.warning));
}

std::string capacity_json(const Model& model, const Feed& feed, const SessionOptions& session,
                          const GenerateOptions& sizes, double p99_s, std::optional<double> rate,
                          std::vector<std::int64_t> batches, std::vector<int> cores,
                          std::optional<double> timeout_s) {
  return find_capacity(model, session,
                       {.p99_s = p99_s,
                        .rate = rate,
                        .batches = std::move(batches),
                        .cores = std::move(cores),
                        .timeout_s = timeout_s,
                        .sizes = sizes,
                        .inputs = feed.inputs(),
                        .progress = signal_checker()})
      .to_json();
}

/// A Generator with the trace of its prompt.
class TracedGenerator {
 public:
  TracedGenerator(Model model, SessionOptions options) : generator_(std::move(model), std::move(options)) {}

  void start(std::vector<std::int64_t> prompt_ids, std::int64_t prompt_tokens, std::int64_t new_tokens,
             std::vector<std::int64_t> stop_ids, const GenerateOptions& sizes, const Feed& feed,
             const std::vector<std::string>& trace_paths, const std::string& detail) {
    auto trace = traces::open_traces(trace_paths, {.detail = traces::parse_detail(detail)});
    generator_.start({std::move(prompt_ids), prompt_tokens, new_tokens, std::move(stop_ids), sizes,
                      feed.inputs(), trace.get(), signal_checker()});
    trace_ = std::move(trace);
  }

  bool is_done() const { return generator_.is_done(); }
  std::optional<std::int64_t> next() { return generator_.next(); }
  Output logits() const {
    return {"logits", Tensor::of({std::ssize(generator_.logits())}, generator_.logits())};
  }
  std::string report() const { return generator_.result().to_json(); }

 private:
  std::unique_ptr<traces::Sink> trace_;
  Generator generator_;
};

InputSets as_sets(const std::vector<Feed>& feeds) {
  return {feeds.size(), [&feeds](std::size_t index) { return feeds[index].inputs(); }};
}

/// With `max_error` it also gives the config file of the mix, if there is one.
std::pair<std::string, std::optional<std::string>> compare_json(
    const Model& model, const std::vector<Feed>& feeds, const SessionOptions& session,
    std::optional<double> threshold, std::optional<bool> error_range, std::optional<double> max_error,
    const std::optional<Model>& reference) {
  const CompareOptions options{.session = session,
                               .threshold = threshold,
                               .progress = signal_checker(),
                               .error_range = error_range,
                               .reference = reference};
  Comparison comparison = compare(model, as_sets(feeds), options);
  const std::optional<Mix> mix =
      max_error ? search_mix(model, as_sets(feeds), options, comparison, *max_error) : std::nullopt;
  if (!mix) return {comparison.to_json(), std::nullopt};
  comparison.paths.push_back(mix->accuracy);
  return {comparison.to_json(), mix->config_file};
}

std::string quantize_json(const std::string& model_path, const std::vector<Feed>& feeds,
                          const std::string& output_path, const SessionOptions& session, double max_error) {
  return quantize(model_path, as_sets(feeds), output_path, {session, max_error, signal_checker()}).to_json();
}

}  // namespace

void bind_studies(py::module_& module) {
  module.def("time_point", time_point);
  module.def("estimate", estimate_json, Release());
  module.def("slow_quantization", slow_quantization);
  module.def("check", check_json, Release());
  module.def("capacity", capacity_json, Release());
  module.def("advise", advice_json, Release());
  module.def("compare", compare_json, Release());
  module.def("quantize", quantize_json, Release());
  module.attr("MAX_QUANTIZATION_ERROR") = QuantizeOptions::kMaxError;
  py::class_<TracedGenerator>(module, "Generator")
      .def(py::init<Model, SessionOptions>(), Release())
      .def("start", &TracedGenerator::start, Release())
      .def("is_done", &TracedGenerator::is_done)
      .def("next", &TracedGenerator::next, Release())
      .def("logits", &TracedGenerator::logits)
      .def("report", &TracedGenerator::report);
}

}  // namespace nnpa
