// Checks and chooses the shapes of a model's inputs.
#pragma once

#include "nnpa/runtime/session/inputs.hpp"

namespace nnpa {

/// Fails unless the input is a tensor of an element type that the runtime has.
void check_input_is_supported(const ValueInfo& input);
/// Fails unless `shape` has the declared rank and fixed sizes.
void check_input_shape(const ValueInfo& input, const Shape& shape);

/// The shape of every input that is given or has no default.
std::map<std::string, Shape> choose_input_shapes(const Model& model, const Inputs& given,
                                                 const GenerateOptions& options);

}  // namespace nnpa
