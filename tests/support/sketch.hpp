// Builds a small model in code, and runs it.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "nnpa/runtime/graph/graph.hpp"
#include "nnpa/runtime/session/session.hpp"

namespace nnpa::test {

struct Outcome {
  std::vector<Output> outputs;
  Report report;

  std::vector<double> values(std::size_t output = 0) const { return outputs.at(output).tensor.to_doubles(); }
  const NodeReport& node(const std::string& name) const {
    for (const NodeReport& line : report.nodes) {
      if (line.name == name) return line;
    }
    throw std::out_of_range("the report has no node " + name);
  }
};

inline double relative_error(const std::vector<double>& got, const std::vector<double>& want) {
  if (got.size() != want.size()) return INFINITY;
  double difference = 0;
  double norm = 0;
  for (std::size_t i = 0; i < want.size(); ++i) {
    difference += (got[i] - want[i]) * (got[i] - want[i]);
    norm += want[i] * want[i];
  }
  return difference == 0 ? 0 : std::sqrt(difference / norm);
}

/// A node and its first output have the same name.
class Sketch {
 public:
  /// Names start with `prefix`, which keeps a subgraph's apart from its parent's.
  explicit Sketch(std::string prefix = "") : prefix_(std::move(prefix)) {}

  /// Uniform from `low` to `high`, and the same on every run.
  Tensor random(const Shape& shape, float low = -1, float high = 1) {
    Tensor tensor({DType::float32, shape});
    float* values = tensor.data<float>();
    for (std::int64_t i = 0, size = tensor.size(); i < size; ++i) {
      state_ = state_ * 6364136223846793005U + 1442695040888963407U;
      values[i] = low + (high - low) * static_cast<float>(state_ >> 40) * 0x1p-24F;
    }
    return tensor;
  }

  std::string input(const Tensor& value) {
    graph.inputs.push_back({.name = fresh("x"), .dtype = value.dtype()});
    inputs[graph.inputs.back().name] = value;
    return graph.inputs.back().name;
  }
  std::string input(const Shape& shape) { return input(random(shape)); }
  std::string constant(const Tensor& value) {
    return graph.initializers.emplace(fresh("c"), value).first->first;
  }
  std::string weights(const Shape& shape) { return constant(random(shape)); }
  std::string number(float value) { return constant(Tensor::scalar(value)); }
  std::string ints(const Ints& values) {
    return constant(Tensor::of<std::int64_t>({std::ssize(values)}, values));
  }

  Strings multi(const std::string& op, const Strings& operands, std::size_t outputs,
                const Attributes& attributes = {}) {
    Node node{.name = fresh(op), .op = op, .opset = 21, .inputs = operands, .attributes = attributes};
    for (std::size_t i = 0; i < outputs; ++i) node.outputs.push_back(i == 0 ? node.name : fresh(op));
    graph.nodes.push_back(node);
    return node.outputs;
  }
  std::string op(const std::string& op, const Strings& operands, const Attributes& attributes = {}) {
    return multi(op, operands, 1, attributes)[0];
  }
  std::string output(const std::string& name) {
    graph.outputs.push_back({.name = name});
    return name;
  }

  std::shared_ptr<const Graph> finished() const { return std::make_shared<Graph>(graph); }
  Session session(const SessionOptions& options = {}) const {
    return Session(Model(finished(), "sketch"), options);
  }
  Outcome run(const SessionOptions& options = {}) const {
    Session running = session(options);
    return {running.run(inputs), running.report()};
  }
  Outcome on_host() const { return run({.placement = Placement::host}); }
  Outcome on_device(const std::string& device = "z17") const {
    return run({.device = device, .placement = Placement::device});
  }

  Graph graph;
  Inputs inputs;

 private:
  std::string fresh(const std::string& stem) { return prefix_ + stem + std::to_string(names_++); }

  std::string prefix_;
  std::uint64_t state_ = 1;
  int names_ = 0;
};

/// An integer attribute.
inline Attributes::Entry integer(const char* name, std::int64_t value) { return {name, value}; }

}  // namespace nnpa::test
