// The loops are plain enough for the compiler to vectorise.
#include "nnpa/sim/s390x/byte_order.hpp"

#include <endian.h>

#include <cstdint>
#include <cstring>

namespace nnpa::s390x {
namespace {

void swap_field(std::uint16_t& field) { field = be16toh(field); }
void swap_field(std::uint32_t& field) { field = be32toh(field); }
void swap_field(std::uint64_t& field) { field = be64toh(field); }

void swap_field(isa::Dims& dims) {
  for (std::uint32_t* size : {&dims.e4, &dims.e3, &dims.e2, &dims.e1}) swap_field(*size);
}

void swap_field(isa::TensorDescriptor& tensor) {
  swap_field(tensor.dims);
  swap_field(tensor.address);
}

template <typename Cell>
void swap_each(std::span<std::byte> bytes) {
  for (std::size_t i = 0; i < bytes.size() / sizeof(Cell); ++i) {
    Cell cell = 0;
    std::memcpy(&cell, &bytes[i * sizeof cell], sizeof cell);
    swap_field(cell);
    std::memcpy(&bytes[i * sizeof cell], &cell, sizeof cell);
  }
}

}  // namespace

void swap_cells(std::span<std::byte> bytes, std::size_t cell_bytes) {
  if (cell_bytes == 2) swap_each<std::uint16_t>(bytes);
  if (cell_bytes == 4) swap_each<std::uint32_t>(bytes);
  if (cell_bytes == 8) swap_each<std::uint64_t>(bytes);
}

void swap_fields(isa::ParameterBlock& block) {
  swap_field(block.format);
  swap_field(block.save_area);
  for (isa::TensorDescriptor& tensor : block.inputs) swap_field(tensor);
  for (isa::TensorDescriptor& tensor : block.outputs) swap_field(tensor);
  for (std::uint32_t& parameter : block.fsp) swap_field(parameter);
}

void swap_fields(isa::QueryBlock& block) {
  swap_field(block.max_dimension);
  swap_field(block.max_tensor_bytes);
  swap_field(block.max_dims);
}

}  // namespace nnpa::s390x
