// Fills memory that nothing should read with NINF, so that reading it shows as a range violation.
#pragma once

#include <cstddef>
#include <cstdint>

#include "nnpa/firmware/isa/tensor.hpp"

namespace nnpa::isa {

/// Fills the bytes from `begin` to `end` of a page-aligned buffer with their share of NINF cells.
void poison(std::byte* buffer, std::uint64_t begin, std::uint64_t end);

/// Poisons every byte of a tiled tensor that belongs to no element.
void poison_padding(const TensorView& view);

}  // namespace nnpa::isa
