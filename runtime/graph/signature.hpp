// Checks what a caller gives against the inputs that a model declares.
#pragma once

#include <string>
#include <vector>

#include "nnpa/runtime/graph/tensor.hpp"
#include "nnpa/runtime/graph/value_info.hpp"

namespace nnpa {

/// Fails on a name that is not among `inputs`, and suggests the nearest.
const ValueInfo& find_input(const std::vector<ValueInfo>& inputs, const std::string& name);

/// Fails unless the input is a tensor of an element type that the runtime has.
void check_input_is_supported(const ValueInfo& input);
/// Fails unless `shape` has the declared rank and fixed sizes.
void check_input_shape(const ValueInfo& input, const Shape& shape);

/// `tensor` as the input takes it: a vector becomes the one column of an [N, 1] input. Fails on a wrong
/// shape.
Tensor shaped_for_input(const ValueInfo& input, const Tensor& tensor);

}  // namespace nnpa
