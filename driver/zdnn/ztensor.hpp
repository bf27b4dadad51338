// From a caller's zdnn_ztensor to a view that is safe to use.
#pragma once

#include <zdnn.h>

#include <string>

#include "library.hpp"
#include "nnpa/firmware/isa/tensor.hpp"

namespace nnpa::zdnn {

inline isa::Dims dims_of(const zdnn_tensor_desc& desc) {
  return {desc.dim4, desc.dim3, desc.dim2, desc.dim1};
}
/// As in "1x1x32x64".
std::string to_string(isa::Dims dims);

/// Unchecked, and with no data.
isa::TensorView view_of(const zdnn_tensor_desc& desc);

/// The device descriptor of a tensor that the host is to allocate or convert, once it is known to be valid.
const zdnn_tensor_desc& valid_descriptor(Library& library, const zdnn_ztensor* tensor, const char* name);
/// For the host to read or write: a valid descriptor, and an aligned buffer that is long enough.
isa::TensorView host_view(Library& library, const zdnn_ztensor* tensor, const char* name);
/// For an instruction: within the device's limits, in a buffer that is long enough. The device checks the
/// rest.
isa::TensorView operand_view(Library& library, const zdnn_ztensor* tensor, const char* name);

/// Marks a tensor that has been written as transformed, and poisons its padding if that is switched on.
void complete(Library& library, zdnn_ztensor& tensor);

}  // namespace nnpa::zdnn
