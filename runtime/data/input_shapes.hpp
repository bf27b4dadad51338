// Chooses the shapes of a model's inputs.
#pragma once

#include "nnpa/runtime/data/inputs.hpp"

namespace nnpa {

/// The shape of every input that is given or has no default.
std::map<std::string, Shape> choose_input_shapes(const Model& model, const Inputs& given,
                                                 const GenerateOptions& options);

}  // namespace nnpa
