// Runs a sketch as onnx-mlir would compile it, and counts what the core did.
#pragma once

#include <gmock/gmock.h>

#include <map>

#include "support/sketch.hpp"

namespace nnpa::test {

using testing::HasSubstr;
using testing::StartsWith;

inline SessionOptions mlir_2023() { return {.device = "z16", .stack = StackKind::onnx_mlir_2023}; }
inline SessionOptions today_z16() { return {.device = "z16", .stack = StackKind::onnx_mlir}; }
inline SessionOptions today_z17() { return {.device = "z17", .stack = StackKind::onnx_mlir}; }
inline std::vector<SessionOptions> every_target() { return {mlir_2023(), today_z16(), today_z17()}; }

/// An input whose outermost dimensions have these names. An empty name, and every further dimension, is
/// static.
inline std::string declared(Sketch& model, const Tensor& value, const Strings& symbols = {}) {
  const std::string name = model.input(value);
  std::vector<Dimension>& dims = model.graph.inputs.back().shape.emplace();
  for (const std::int64_t size : value.shape()) {
    const std::string symbol = dims.size() < symbols.size() ? symbols[dims.size()] : "";
    dims.push_back({symbol.empty() ? size : -1, symbol});
  }
  return name;
}
inline std::string declared(Sketch& model, const Shape& shape, const Strings& symbols = {}) {
  return declared(model, model.random(shape), symbols);
}

struct Compiled : Outcome {
  /// How often each piece of host work ran, and for how long, by its name in the trace.
  std::map<std::string, int> counts;
  std::map<std::string, traces::Picoseconds> times;

  const std::string& unit(const std::string& name) const { return node(name).unit; }
  const std::string& reason(const std::string& name) const { return node(name).reason; }
  int count(const std::string& what) const { return counts.contains(what) ? counts.at(what) : 0; }
};

/// The last node's result is the output, unless the sketch has some.
inline Compiled run_unchecked(Sketch model, const SessionOptions& options) {
  struct Tally final : traces::Sink {
    explicit Tally(Compiled& target) : target(&target) {}
    void host(traces::Picoseconds, const traces::HostEvent& event) override {
      ++target->counts[std::string(event.what)];
      target->times[std::string(event.what)] += event.duration;
    }
    void begin(const traces::Header&) override {}
    void begin_node(traces::Picoseconds, const traces::NodeEvent&) override {}
    void end_node(traces::Picoseconds, int) override {}
    void begin_instruction(traces::Picoseconds, const traces::InstructionEvent&) override {}
    void end_instruction(traces::Picoseconds, const traces::InstructionTotals&) override {}
    void unit(traces::Picoseconds, const traces::UnitEvent&) override {}
    void scratchpad_fill(traces::Picoseconds, int, std::uint64_t) override {}
    void finish(traces::Picoseconds) override {}

    Compiled* target;
  };
  if (model.graph.outputs.empty()) model.output(model.graph.nodes.back().name);
  Compiled compiled;
  Tally tally(compiled);
  Session session = model.session(options);
  compiled.outputs = session.run(model.inputs, {.trace = &tally});
  compiled.report = session.report();
  return compiled;
}

/// The same, and the values must be those of our own stack on the host.
inline Compiled compile(Sketch model, const SessionOptions& options, double tolerance = 0.01) {
  if (model.graph.outputs.empty()) model.output(model.graph.nodes.back().name);
  Compiled compiled = run_unchecked(model, options);
  const Outcome exact = model.on_host();
  for (std::size_t i = 0; i < exact.outputs.size(); ++i)
    EXPECT_LT(relative_error(compiled.values(i), exact.values(i)), tolerance) << "output " << i;
  return compiled;
}

/// The message with which a session refuses the sketch.
inline std::string refusal(const Sketch& model, const SessionOptions& options, ErrorKind kind) {
  try {
    run_unchecked(model, options);
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), kind) << error.what();
    return error.what();
  }
  return "nothing was refused";
}

}  // namespace nnpa::test
