// How a caller watches a run.
#pragma once

#include <functional>
#include <string>

#include "nnpa/runtime/graph/tensor.hpp"

namespace nnpa::execution {

/// Either may be empty.
struct Hooks {
  /// Sees each of the model's values that a node has just computed. Later nodes see what it writes there.
  std::function<void(const std::string& node, const std::string& name, Tensor& value)> observer;
  /// Called before each step with the share of the current plan that is done. Throwing cancels the run.
  std::function<void(double)> progress;
};

}  // namespace nnpa::execution
