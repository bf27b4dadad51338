// Lets a reference model be compared with a model whose signature is not quite the same.
#pragma once

#include "nnpa/runtime/session/session.hpp"

namespace nnpa {

/// Runs one model as a stand-in for another: on the other's inputs, and with the other's outputs.
class StandIn {
 public:
  /// Fails if `runner` lacks an input or an output of `model`.
  StandIn(const Model& runner, const Model& model, SessionOptions options);

  Session& session() { return session_; }
  /// In the element types that the runner takes.
  Inputs adapt(Inputs inputs) const;
  /// Picks the model's outputs from the runner's.
  std::vector<Output> pick(const std::vector<Output>& outputs) const;
  std::vector<Output> run(const Inputs& inputs, const RunOptions& options = {});
  /// Its list of outputs is the model's too.
  Report report() const;

 private:
  Session session_;
  bool is_same_model_;
  /// For each of the model's outputs, its name and its place among the runner's.
  std::vector<std::pair<std::string, std::size_t>> outputs_;
};

}  // namespace nnpa
