// Runs the float model and its quantized candidates, to learn their time and their error.
#pragma once

#include "nnpa/runtime/graph/graph.hpp"
#include "nnpa/runtime/studies/quantize/samples.hpp"

namespace nnpa::quantizer {

class Trials {
 public:
  /// `sets` are the user's, whose shapes decide the times.
  Trials(std::string name, const InputSets& sets, SessionOptions options)
      : name_(std::move(name)), sets_(sets), options_(std::move(options)) {}

  const SessionOptions& options() const { return options_; }
  const InputSets& sets() const { return sets_; }

  /// A session with the user's options, which quantizes nothing itself.
  Session open(const std::shared_ptr<const Graph>& graph, Mode mode) const;
  /// One that gives values in fp32 on the host, with our own stack.
  SessionOptions host_options() const;

  /// Runs a few of the sets in timing mode. It gives the report of `set`, with their mean for a total time.
  Report time(const std::shared_ptr<const Graph>& graph, std::size_t set) const;
  /// The error on `examples`, with the latency and the report of the user's own sets.
  PathAccuracy judge(const std::shared_ptr<const Graph>& graph, const Examples& examples, std::string name,
                     const Progress& progress) const;

 private:
  std::string name_;
  const InputSets& sets_;
  SessionOptions options_;
};

}  // namespace nnpa::quantizer
