// Chooses the shapes of a model's inputs.
#pragma once

#include "nnpa/runtime/data/inputs.hpp"

namespace nnpa {

struct InputShapes {
  std::map<std::string, Shape> by_name;
  /// See defaulted_dimensions.
  std::vector<std::string> defaulted;
};

/// The shape of every input that is given or has no default.
InputShapes choose_input_shapes(const Model& model, const Inputs& given, const GenerateOptions& options);

/// The size of the dimension that holds an inference's samples: the first open one, unless it follows a fixed
/// batch of one, as in [1, tokens]. There is none if no input has such a dimension.
std::optional<std::int64_t> batch_size_of(const Model& model, const Inputs& inputs);

}  // namespace nnpa
