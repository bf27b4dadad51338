// A tensor's elements as ONNX stores them, in a file or in ONNX Runtime's memory.
#pragma once

#include "nnpa/runtime/graph/tensor.hpp"

namespace nnpa {

/// Elements that are narrower than a byte are packed, with the first in the lowest bits.
std::uint64_t stored_bytes(const TensorType& type);

/// Turns the stored bytes, which fill the start of `tensor`, into its elements.
void decode_in_place(Tensor& tensor);

}  // namespace nnpa
