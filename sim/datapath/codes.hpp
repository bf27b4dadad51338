// Fetches the 8-bit codes of a matmul as the words of an integer product: Pairs, or Quads where the processor
// has a dot product.
#pragma once

#include "nnpa/sim/datapath/codec.hpp"

namespace nnpa::datapath {

/// q = round(x * scale + offset), ties to even, limited to [low, high]. A non-number counts as zero there.
struct Quantizer {
  float scale = 1, offset = 0, low = 0, high = 0;
};

// These write a row of the left operand for each stick, kLeftStride words apart, and on to the end of its
// last group of lanes.

void fetch_codes(const Sticks& sticks, kernels::Pair* rows);
void fetch_codes(const Sticks& sticks, kernels::Quad* rows);

/// Returns whether it met a non-number among the lanes that matter.
bool quantize_cells(isa::CellFormat format, const Sticks& sticks, const Quantizer& quantizer,
                    kernels::Pair* rows);
bool quantize_cells(isa::CellFormat format, const Sticks& sticks, const Quantizer& quantizer,
                    kernels::Quad* rows);

// These write the panels of the right operand. A stick of 4D-weights holds two values of k for each of its
// columns, and `lanes` counts the columns.

void fetch_weights(const Sticks& sticks, kernels::Pair* panels);
/// After an odd number of sticks, the last quads end in copies of their first half.
void fetch_weights(const Sticks& sticks, kernels::Quad* panels);

}  // namespace nnpa::datapath
