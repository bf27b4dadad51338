#include "nnpa/runtime/graph/stored_elements.hpp"

namespace nnpa {

std::uint64_t stored_bytes(const TensorType& type) {
  const int bits = sub_byte_bits(type.dtype);
  return bits == 0 ? type.byte_size() : (type.size() * bits + 7) / 8;
}

void decode_in_place(Tensor& tensor) {
  auto* cells = tensor.data<std::uint8_t>();
  if (tensor.dtype() == DType::boolean) {
    // A C++ bool must be 0 or 1, whatever the file holds.
    for (std::uint8_t& cell : std::span(cells, tensor.size())) cell = cell != 0 ? 1 : 0;
  }
  const int bits = sub_byte_bits(tensor.dtype());
  if (bits == 0) return;
  const bool is_signed = held_as(tensor.dtype()) == DType::int8;
  for (std::int64_t i = tensor.size(); i-- > 0;)
    cells[i] = low_bits(cells[i * bits / 8] >> (i * bits % 8), bits, is_signed);
}

}  // namespace nnpa
