// Which of a model's outputs a session keeps, to give them to the next run as inputs.
#pragma once

#include <string>
#include <vector>

#include "nnpa/runtime/graph/tensor.hpp"

namespace nnpa {

struct StateBinding {
  std::string input, output;
  /// The input's value before the first run. Without it, that run must be given the input.
  Tensor initial;
};

struct StateBindings {
  std::vector<StateBinding> states;
  /// If the states are a KV cache: the attention mask, of shape (batch, cached and new tokens). Naming it
  /// says that the model may be padded on the left, as in a batch of unequal prompts. One plan then serves 64
  /// lengths.
  std::string mask;
};

}  // namespace nnpa
