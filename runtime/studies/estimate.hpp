// How long the same work would take if onnx-mlir had compiled the model.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "nnpa/runtime/session/session.hpp"

namespace nnpa {

struct EstimateOptions {
  /// Those of the run that the estimate stands beside. Its stack and its mode do not count.
  SessionOptions session;
  /// The real time after which it gives up.
  double time_limit_s = 10;
  /// Called with the share that is done. Throwing cancels.
  std::function<void(double)> progress;
};

struct Estimate {
  StackKind stack = StackKind::onnx_mlir;
  /// What a session on that stack reports in timing mode.
  std::optional<Report::Simulated> simulated;
  /// If there are no times, one short line that says why.
  std::string reason;
  /// What the times assume, such as that an operator which the compiler lacks is spelled in another way.
  std::vector<std::string> warnings;

  std::string to_json() const;
};

/// Never fails, logs nothing and reads no weights. So a model whose plan depends on its weights gets no
/// estimate, and neither does one that onnx-mlir could not compile.
Estimate estimate_onnx_mlir(const Model& model, const Inputs& inputs, const EstimateOptions& options = {});

}  // namespace nnpa
