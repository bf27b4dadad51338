#include "nnpa/runtime/studies/quantize/trials.hpp"

#include "nnpa/runtime/studies/accuracy.hpp"
#include "nnpa/runtime/studies/compile_options.hpp"

namespace nnpa::quantizer {

Session Trials::open(const std::shared_ptr<const Graph>& graph, Mode mode) const {
  SessionOptions options = options_;
  options.mode = mode;
  for (auto& pin : options.pins) pin.second.quantize.reset();
  return Session(Model(graph, name_), without_quantization(std::move(options), *graph));
}

SessionOptions Trials::host_options() const {
  SessionOptions options = reference_options(options_);
  options.mode = Mode::functional;
  options.stack = StackKind::nnpa_sim;
  return options;
}

Report Trials::time(const std::shared_ptr<const Graph>& graph, std::size_t set) const {
  Session session = open(graph, Mode::timing);
  constexpr std::size_t kMostTimed = 4;
  std::set<std::size_t> others;
  for (std::size_t i = 0; i < kMostTimed; ++i) others.insert(i * sets_.count / kMostTimed);
  others.erase(set);
  double seconds = 0;
  for (const std::size_t other : others) {
    session.run(sets_.load(other));
    seconds += session.elapsed().total_s;
  }
  session.run(sets_.load(set));
  Report report = session.report();
  report.simulated.total_s = (seconds + report.simulated.total_s) / static_cast<double>(others.size() + 1);
  return report;
}

PathAccuracy Trials::judge(const std::shared_ptr<const Graph>& graph, const Examples& examples,
                           std::string name, const Progress& progress) const {
  constexpr double kShareOfExamples = 0.25;
  // Timing mode would miss the cost of a node that falls back to the host.
  Session session = open(graph, Mode::full);
  PathAccuracy path = examples.measure(session, stretch_of(progress, 0, kShareOfExamples));
  path.name = std::move(name);
  path.seconds = 0;
  for (std::size_t set = 0; set < sets_.count; ++set) {
    session.run(sets_.load(set),
                {.progress = step_of(stretch_of(progress, kShareOfExamples, 1), set, sets_.count)});
    path.seconds += session.elapsed().total_s / static_cast<double>(sets_.count);
  }
  path.report = session.report();
  return path;
}

}  // namespace nnpa::quantizer
