// Convolution as a product whose rows are pixels and whose columns are filters. Unlike the other way round,
// it can leave out the zeros of the image, and it wastes no lanes on small maps.
#pragma once

#include "nnpa/sim/kernels/convolution.hpp"

namespace nnpa::kernels {

/// The problem's filters must be packed as columns.
void convolve_pixel_rows(const Convolution& problem);

}  // namespace nnpa::kernels
