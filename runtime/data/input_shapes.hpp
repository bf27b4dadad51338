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

}  // namespace nnpa
