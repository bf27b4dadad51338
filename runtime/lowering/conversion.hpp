// Moves elements between a host array and a tiled tensor, as a Tiling says. No time is charged here.
#pragma once

#include "nnpa/driver/tiling.hpp"
#include "nnpa/runtime/lowering/tiling.hpp"

namespace nnpa::lowering {

driver::ConversionCounts write_cells(const float* source, const Tiling& tiling, const isa::TensorView& target,
                                     isa::CellFormat format,
                                     driver::Overflow overflow = driver::Overflow::saturate);
void write_codes(const std::int8_t* source, const Tiling& tiling, const isa::TensorView& target);
void read_cells(const std::byte* source, const Tiling& tiling, float* target, isa::CellFormat format);
void read_sums(const isa::TensorView& source, const Tiling& tiling, std::int32_t* target);

/// How many cells a conversion handles. The host converts whole sticks, however few of their cells are in
/// use.
std::uint64_t converted_cells(const isa::TensorView& view);

}  // namespace nnpa::lowering
