// How much of a tensor one instruction can take.
#pragma once

#include <cstdint>

#include "nnpa/firmware/isa/parameter_block.hpp"

namespace nnpa::lowering {

/// Whether one entry of E4 is within the limits on each dimension and on the bytes of a tensor.
bool entry_fits(const isa::QueryBlock& device, isa::TensorView view);

/// How many entries of E4 fit, given the view's other dimensions.
std::uint32_t most_entries(const isa::QueryBlock& device, const isa::TensorView& view);
/// How many planes of E3 fit in one entry, given the view's E2 and E1.
std::uint32_t most_planes(const isa::QueryBlock& device, isa::TensorView view);
/// How many rows of E2 fit in one plane, if each has `length` elements or as many as E1 may have.
std::uint32_t most_rows(const isa::QueryBlock& device, std::uint64_t length,
                        isa::DataType type = isa::DataType::float16);
/// How many columns of E1 fit in one entry, given the view's E3 and E2. They fill whole sticks.
std::uint32_t most_columns(const isa::QueryBlock& device, isa::TensorView view);

/// The step that cuts `total` into the fewest parts of at most `most`, all alike but for a shorter last one.
/// If there are several, it is a multiple of `unit` wherever `most` allows.
std::uint32_t even_step(std::uint64_t total, std::uint64_t most, std::uint64_t unit = 1);

}  // namespace nnpa::lowering
