#include "nnpa/runtime/graph/signature.hpp"

#include <algorithm>

#include "nnpa/runtime/graph/messages.hpp"

namespace nnpa {

const ValueInfo& find_input(const std::vector<ValueInfo>& inputs, const std::string& name) {
  const auto found = std::ranges::find(inputs, name, &ValueInfo::name);
  if (found != inputs.end()) return *found;
  std::vector<std::string> required;
  for (const ValueInfo& input : inputs) {
    if (!input.has_default) required.push_back(input.name);
  }
  fail("the model has no input '", name, "'", suggestion(name, required));
}

void check_input_is_supported(const ValueInfo& input) {
  if (!input.container.empty())
    unsupported("the input '", input.name, "' is of the type ", input.container,
                "; only tensors are supported");
  if (input.dtype != DType::undefined && element_size(input.dtype) == 0)
    unsupported("the input '", input.name, "' has the element type ", dtype_name(input.dtype),
                ", which is not supported");
}

void check_input_shape(const ValueInfo& input, const Shape& shape) {
  const auto admits = [](const Dimension& dim, std::int64_t size) {
    return dim.size < 0 || dim.size == size;
  };
  require(!input.shape || std::ranges::equal(*input.shape, shape, admits), "the input '", input.name,
          "' takes ", input.describe(), ", not the shape ", shape);
}

Tensor shaped_for_input(const ValueInfo& input, const Tensor& tensor) {
  const bool is_column = tensor.rank() == 1 && input.shape && input.shape->size() == 2 &&
                         input.shape->back().size == 1 &&
                         (input.shape->front().size < 0 || input.shape->front().size == tensor.size());
  if (is_column) return tensor.reshaped({tensor.size(), 1});
  check_input_shape(input, tensor.shape());
  return tensor;
}

}  // namespace nnpa
