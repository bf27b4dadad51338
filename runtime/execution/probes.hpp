// Quick looks at a step's numbers, for signs of harm that the device does not report.
#pragma once

#include "nnpa/runtime/execution/frame.hpp"

namespace nnpa::execution {

/// Whether a tensor survived its tiling, which gave `counts`: no number was too large, and they were not all
/// so small that cells lose a good part of them.
bool fits_cells(const Tensor& tensor, driver::ConversionCounts counts, isa::CellFormat format);

bool has_non_finite(const Tensor& tensor);

/// Whether 16 bits may have ruined the result of a step that has just run. A false alarm costs only real
/// time.
bool is_doubtful(const Frame& frame, const plan::Step& step);

}  // namespace nnpa::execution
