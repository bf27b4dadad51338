// Between the guest's byte order and the host's. Each function is its own inverse.
#pragma once

#include <cstddef>
#include <span>

#include "nnpa/firmware/isa/parameter_block.hpp"

namespace nnpa::s390x {

/// For cells of 1, 2, 4 or 8 bytes.
void swap_cells(std::span<std::byte> bytes, std::size_t cell_bytes);

/// For the protocol's structures, whose members all have eight bytes.
template <typename Words>
void swap_words(Words& words) {
  swap_cells(std::as_writable_bytes(std::span(&words, 1)), 8);
}

/// The continuation buffer stays as it is: only the device reads it.
void swap_fields(isa::ParameterBlock& block);
void swap_fields(isa::QueryBlock& block);

}  // namespace nnpa::s390x
